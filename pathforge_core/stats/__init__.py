"""Sums over samples, and what chance does to them: resampling, tests and splits."""
