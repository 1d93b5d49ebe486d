"""The Residuals page, for regression models."""
