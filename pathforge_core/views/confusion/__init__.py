"""The Confusion page."""
