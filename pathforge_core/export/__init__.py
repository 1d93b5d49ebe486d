"""Results as files and markup. Users' text stays text in each of them."""
