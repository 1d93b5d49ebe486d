"""The views that only commands and the Python API show."""
