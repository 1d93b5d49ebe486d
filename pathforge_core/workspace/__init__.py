"""An opened folder: its sources, the runs that they find, and those runs under their names."""
