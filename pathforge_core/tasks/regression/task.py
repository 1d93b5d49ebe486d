"""The regression task."""

from pathforge_core.model.task import Task, metrics_in

REGRESSION = Task(
    name="regression",
    title="Regression models",
    run="regression model",
    sample="sample",
    metrics=metrics_in(f"{__package__}.metrics"),
    default="mae",
    command="runs",
    pages=("runs", "table", "compare", "details", "checks"),
)
