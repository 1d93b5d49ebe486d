"""Classifiers: a prediction, or a score for each class, for every sample."""
