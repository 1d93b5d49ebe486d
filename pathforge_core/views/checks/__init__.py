"""The Checks page: problems and audits."""
