"""Speed and statistical quality, each measured beside a baseline in the same run."""
