"""Questions about runs, answered as tidy DataFrames."""
