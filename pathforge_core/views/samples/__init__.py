"""The Samples page, which retrieval calls Queries."""
