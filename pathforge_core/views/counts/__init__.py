"""A season's counts."""
