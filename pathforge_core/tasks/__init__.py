"""One folder for each kind of result, with its task, sources, metrics and audits."""
