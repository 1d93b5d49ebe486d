"""Runs of which only the metrics were saved, in a summary."""
