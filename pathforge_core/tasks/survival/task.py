"""The survival task."""

from pathforge_core.model.task import Task, metrics_in

SURVIVAL = Task(
    name="survival",
    title="Survival models",
    run="survival model",
    sample="sample",
    metrics=metrics_in(f"{__package__}.metrics"),
    default="c_index",
    command="runs",
    pages=("runs", "table", "compare", "details", "checks"),
)
