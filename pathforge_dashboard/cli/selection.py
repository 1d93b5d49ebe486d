"""Resolving the names of runs and metrics that a user typed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from pathforge_core.model.metric import Metric
from pathforge_core.model.options import with_flags
from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.scope import Pairs, Scope
from pathforge_core.model.task import Task
from pathforge_core.model.transform import unapplied
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.workspace.catalog import Catalog, find
from pathforge_core.workspace.columns import checked_slices
from pathforge_core.workspace.sources import metric_choices, metric_named, metrics_named
from pathforge_dashboard.cli import output as out

if TYPE_CHECKING:
    from pathforge_core.workspace.run_set import RunSet


def other_command(task: Task) -> str:
    return f"For {task.run}s, use {task.command}."


def some_runs(
    catalog: Catalog, task: Task | None = None, advice: Callable[[Task], str] = metric_choices
) -> tuple[Run, ...]:
    """Return the runs of a task, or all runs.

    If there are none, raise ``InputError`` with ``advice`` for each task that is present.
    """
    if not catalog.runs:
        out.report(catalog.problems[:-1])
        raise InputError(catalog.problems[-1])
    runs = catalog.runs_of(task) if task else catalog.runs
    if task and not runs:
        remedy = " ".join(map(advice, catalog.tasks))
        raise refuse("other-task", f"There is no {task.run} here", remedy)
    out.report([*catalog.problems, *unapplied(catalog.transforms, runs)])
    return runs


def run_set_of(catalog: Catalog, task: Task, slices: Pairs) -> "RunSet":
    from pathforge_core.workspace.run_set import RunSet

    runs = some_runs(catalog, task)
    with _as_usage():
        return RunSet.of(catalog, task, Scope(slices=checked_slices(runs, slices)))


def named_metric(key: str, average: Average | None, present: Sequence[Task]) -> tuple[Task, Metric]:
    with _as_usage():
        return metric_named(key, average, present)


def named_metrics(
    keys: Sequence[str], average: Average | None, catalog: Catalog
) -> tuple[Task, list[Metric]]:
    """Parse metric names. Without any, return the first task that has results, and no metrics."""
    if not keys:
        return (catalog.tasks_with_results or TASKS)[0], []
    with _as_usage():
        return metrics_named(keys, average, catalog.tasks)


def named_run(name: str, runs: Sequence[Run], task: Task | None = None) -> Run:
    with _as_usage():
        return find(name, runs, task)


def named_runs(
    runs: Sequence[Run], names: Sequence[str], baseline: str | None
) -> tuple[list[Run], Run | None]:
    """Return the named runs and the baseline. If any runs are named, they include the baseline."""
    base = named_run(baseline, runs, runs[0].task) if baseline else None
    chosen = [named_run(name, runs, runs[0].task) for name in names]
    return list(dict.fromkeys([base, *chosen] if base and chosen else chosen)), base


@contextmanager
def _as_usage() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise click.UsageError(with_flags(str(error))) from error
