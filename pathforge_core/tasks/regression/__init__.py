"""Regression models, which predict a number for each sample."""
