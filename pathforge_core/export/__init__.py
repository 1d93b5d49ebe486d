"""Results as files and markup. Every format escapes users' text."""
