"""Inference: every guess about what a file or a column is. Its result is a ``Layout``."""
