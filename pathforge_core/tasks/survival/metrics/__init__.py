"""The metrics for survival. Each ``Metric`` in this folder is found."""
