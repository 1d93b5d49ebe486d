"""An opened folder: its sources, the runs that they find, and the names of those runs."""
