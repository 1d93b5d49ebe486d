"""The plain values that every other layer passes around."""
