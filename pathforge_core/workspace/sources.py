"""The sources and the tasks. A new one is a folder under ``tasks`` and a line here."""

from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Average
from pathforge_core.model.task import Task
from pathforge_core.tasks.classification.source import PREDICTIONS
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.retrieval.source import PATHFORGE_RETRIEVAL
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from pathforge_core.tasks.trained.summary import TRAINING_SUMMARIES

SOURCES = (
    PATHFORGE_RETRIEVAL,
    TRAINING_SUMMARIES,
    PREDICTIONS,
)
TASKS = (
    RETRIEVAL,
    CLASSIFICATION,
)


def metric_named(key: str, average: Average | None = None) -> tuple[Task, Metric]:
    """Read a metric's name, which also says whose it is. Raise ``ValueError`` if it is none."""
    for task in TASKS:
        if metric := task.parse(key, average):
            return task, metric
    raise ValueError(f"No metric {key.strip().lower()!r}. {' '.join(map(metric_choices, TASKS))}")


def metric_choices(task: Task) -> str:
    form = "NAME_at_K with one" if task.has_cutoff else "one"
    return f"For {task.run}s, use {form} of {', '.join(task.metrics)}."
