"""Patho-Bench's results, which are saved metrics for each fold."""
