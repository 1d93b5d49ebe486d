"""The values that every layer above passes around: Task, Run, Metric, Problem and their parts."""
