"""A plankton classifier's output for many bins, as one series."""
