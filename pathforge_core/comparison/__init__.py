"""Comparing runs: rankings, paired differences and the effects of settings."""
