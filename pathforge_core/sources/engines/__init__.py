"""Other search engines' tables of hits, as runs of the retrieval task."""
