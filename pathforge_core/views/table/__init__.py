"""The Table page: the paper's table, with methods down and cohorts across."""
