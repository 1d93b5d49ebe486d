"""The paper's table: methods down, cohorts across, and the mean over folds or seeds."""
