"""Counts and concentrations by period, from a series of IFCB bins (one bin is one water sample)."""
