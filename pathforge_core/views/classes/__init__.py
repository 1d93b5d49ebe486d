"""The Classes page, which retrieval calls Labels."""
