"""From the names that a user typed to runs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from pathforge_core.model.metric import Task
from pathforge_core.model.options import Scope
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.run import Run
from pathforge_core.runtime.parallel import in_parallel
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out

if TYPE_CHECKING:
    from pathforge_core.workspace.entry import Entry

AnyRun = TypeVar("AnyRun", bound=Run)

_OTHER_TASK = {
    "retrieval": "For classifiers, use a metric without a cutoff, such as accuracy or macro_f1.",
    "classification": "For retrieval runs, use a metric with a cutoff, such as precision_at_5.",
}


def some_runs(workspace: Workspace, runs: Sequence[AnyRun], otherwise: str) -> Sequence[AnyRun]:
    """Return ``runs``, or say why there are none."""
    problems = workspace.catalog.problems
    if not workspace.catalog.runs:
        out.report(problems[:-1])
        raise InputError(problems[-1])
    if not runs:
        raise refuse("No run here is of the kind that was asked for", otherwise)
    out.report(problems)
    return runs


def named_run(workspace: Workspace, name: str, among: Sequence[Run] | None = None) -> Run:
    try:
        return workspace.find(name, among)
    except InputError as error:
        raise click.UsageError(str(error)) from error


def entries_for(
    workspace: Workspace, task: Task, slices: Sequence[tuple[str, str]]
) -> tuple["Entry", ...]:
    from pathforge_core.workspace.columns import checked_slices
    from pathforge_core.workspace.entry import entries_of

    runs = tuple(some_runs(workspace, workspace.runs(task), _OTHER_TASK[task]))
    try:
        return entries_of(runs, Scope(slices=checked_slices(runs, slices)))
    except InputError as error:
        raise click.UsageError(str(error)) from error


def named_entries(
    workspace: Workspace, entries: Sequence["Entry"], names: Sequence[str], baseline: str | None
) -> tuple[list["Entry"], "Entry | None"]:
    """Return the named runs, with the baseline among them if any are named, and the baseline."""
    by_run = {entry.run: entry for entry in entries}
    base = by_run[named_run(workspace, baseline, list(by_run))] if baseline else None
    chosen = [by_run[named_run(workspace, name, list(by_run))] for name in names]
    return list(dict.fromkeys([base, *chosen] if base and chosen else chosen)), base


def score(entries: Sequence["Entry"]) -> None:
    cards = in_parallel(lambda entry: entry.run.scorecard(entry.scope), entries)
    out.with_progress(cards, len(entries))
