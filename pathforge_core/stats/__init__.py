"""Metrics under sample weights, the bootstrap, tests and splits."""
