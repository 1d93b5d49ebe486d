"""The Runs page, which ranks single runs."""
