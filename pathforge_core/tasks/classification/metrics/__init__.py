"""Every ``Metric`` that a file in this folder defines is a classifier metric."""
