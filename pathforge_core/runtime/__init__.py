"""The cache, background work and atomic writes. It knows nothing of runs."""
