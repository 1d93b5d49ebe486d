"""Read, score and compare slide-retrieval runs and classifiers."""
