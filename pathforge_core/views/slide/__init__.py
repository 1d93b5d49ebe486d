"""The page of one slide, or of any other sample."""
