"""From a series of bins to counts and concentrations by period."""
