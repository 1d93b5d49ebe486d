"""One folder for each kind of result, with its task, metrics and audits."""
