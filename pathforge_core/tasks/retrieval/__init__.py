"""Slide retrieval: queries and their ranked hits.

This package avoids pandas, so that the ``metrics`` command starts quickly.
"""
