"""The summary table: methods as rows, cohorts as columns, and the mean over folds or seeds."""
