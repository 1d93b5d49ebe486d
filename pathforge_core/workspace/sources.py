"""The sources, and the metrics of the tasks. A new source is a folder and a line here."""

from collections.abc import Sequence

from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Average
from pathforge_core.model.task import Task
from pathforge_core.sources.patho_bench.source import PATHO_BENCH
from pathforge_core.sources.plankton.source import BINS
from pathforge_core.sources.retrieval.source import PATHFORGE_RETRIEVAL
from pathforge_core.sources.trained.benchmarks import BENCHMARKS
from pathforge_core.sources.trained.plans import PLANS
from pathforge_core.sources.trained.studies import STUDIES
from pathforge_core.sources.trained.summary import TRAINING_SUMMARIES
from pathforge_core.tasks.all_tasks import PREDICTION_TASKS, TASKS

SOURCES = (
    PATHFORGE_RETRIEVAL,
    BINS,
    PATHO_BENCH,
    BENCHMARKS,
    STUDIES,
    PLANS,
    TRAINING_SUMMARIES,
)


def metric_named(
    key: str, average: Average | None = None, present: Sequence[Task] = ()
) -> tuple[Task, Metric]:
    """Parse a metric's name into its task and metric. Raise ``ValueError`` if it is unknown.

    If two tasks have a metric of that name, the tasks in ``present`` take precedence, and among
    them those that recompute it. A name such as ``val_mae`` is for trained models.
    """
    if present and all(task.has_samples for task in present):
        key = key.removeprefix("val_")
    for task in (*sorted(present, key=lambda task: not task.has_samples), *TASKS):
        if not task.has_samples and average:
            continue
        if metric := task.parse(key, average):
            return task, metric
    raise ValueError(f"No metric {key.strip().lower()!r}. {' '.join(map(metric_choices, TASKS))}")


def metrics_named(
    keys: Sequence[str], average: Average | None, present: Sequence[Task]
) -> tuple[Task, list[Metric]]:
    """Parse several metric names, and return them with the first one's task.

    Raise ``ValueError`` unless their tasks can share a table.
    """
    if not keys:
        raise ValueError("Name a metric.")
    task = metric_named(keys[0], average, present)[0]
    for tasks in ([task], PREDICTION_TASKS):
        named = dict.fromkeys(metric_named(key, average, tasks) for key in keys)
        if all(other in tasks for other, _ in named):
            return next(iter(named))[0], [metric for _, metric in named]
    raise ValueError(f"The metrics must be for one kind of run. {metric_choices(task)}")


def metric_choices(task: Task) -> str:
    form = "NAME_at_K with one" if task.has_k else "one"
    return f"For {task.run}s, use {form} of {', '.join(task.metrics)}."
