"""A classifier's predictions, from any of the files that people keep them in."""
