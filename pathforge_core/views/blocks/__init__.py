"""What a view is made of: sentences, tables, figures, and the choices of a link."""
