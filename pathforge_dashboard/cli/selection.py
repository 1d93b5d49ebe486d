"""Resolving the names of runs and metrics that a user typed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from pathforge_core.model.options import with_flags
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.scope import Pairs, Scope
from pathforge_core.model.task import Task
from pathforge_core.model.transform import unapplied
from pathforge_core.workspace.catalog import Catalog, find
from pathforge_core.workspace.columns import checked_slices
from pathforge_core.workspace.sources import metric_choices, metric_named, metrics_named
from pathforge_dashboard.cli import output as out

if TYPE_CHECKING:
    from pathforge_core.workspace.run_set import RunSet


@contextmanager
def _as_usage() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise click.UsageError(with_flags(str(error))) from error


#: The same look-ups, for which a wrong name is a usage error.
named_metric = _as_usage()(metric_named)
named_metrics = _as_usage()(metrics_named)
named_run = _as_usage()(find)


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


def named_runs(
    runs: Sequence[Run], names: Sequence[str], baseline: str | None
) -> tuple[list[Run], Run | None]:
    """Return the named runs and the baseline. If any runs are named, they include the baseline."""
    base = named_run(baseline, runs, runs[0].task) if baseline else None
    chosen = [named_run(name, runs, runs[0].task) for name in names]
    return list(dict.fromkeys([base, *chosen] if base and chosen else chosen)), base
