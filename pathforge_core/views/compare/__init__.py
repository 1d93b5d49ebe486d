"""The Compare page, for a few runs or a few rows of the table."""
