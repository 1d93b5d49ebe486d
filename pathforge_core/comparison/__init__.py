"""Runs set against each other: rankings, pairs and the effects of settings."""
