"""The report: the pages' own views, computed in advance and packed into one HTML file."""
