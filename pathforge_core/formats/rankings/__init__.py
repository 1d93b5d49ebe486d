"""Other search engines' tables of hits: long, with a row a hit, or wide, with a row a query."""
