"""Slide retrieval: queries and their ranked hits. No pandas, so that ``metrics`` starts quickly."""
