"""The blocks that views are made of: sentences, tables, figures and controls."""
