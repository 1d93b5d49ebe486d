"""The arithmetic: arrays in, arrays out, with no files, tables or figures."""
