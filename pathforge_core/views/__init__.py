"""One module for each question. Titles and sentences are made here."""
