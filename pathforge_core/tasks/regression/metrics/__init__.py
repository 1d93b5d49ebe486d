"""The metrics for regression. Each ``Metric`` in this folder is found."""
