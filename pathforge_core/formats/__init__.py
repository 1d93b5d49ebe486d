"""One module per file format. A reader returns plain values, or raises ``InputError``."""
