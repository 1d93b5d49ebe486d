"""Controls that are bound to the URL, the drawing of a view, and safe text."""
