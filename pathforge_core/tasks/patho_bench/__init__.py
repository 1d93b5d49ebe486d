"""Patho-Bench's results, which are figures for each fold."""
