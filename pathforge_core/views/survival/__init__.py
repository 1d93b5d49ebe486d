"""The Kaplan-Meier page, for survival models."""
