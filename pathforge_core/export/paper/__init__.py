"""The paper's files: its tables, figures, source data, methods and provenance."""
