"""Survival models, which give each sample a risk."""
