"""Trained models, of which only the saved metrics are known."""
