"""The choices that hold on every page: the task, the runs in view, the label column, the slice."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from pathforge_core.model.problem import InputError, note
from pathforge_core.model.run import Run
from pathforge_core.model.scope import WHOLE, Pairs, Scope, spelled
from pathforge_core.model.task import Task
from pathforge_core.model.text import count
from pathforge_core.runtime.asking import Asker
from pathforge_core.views.blocks.choices import LOCAL, Choices
from pathforge_core.workspace.catalog import Catalog, with_groups, with_pattern
from pathforge_core.workspace.columns import groupings, label_columns
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.sources import TASKS
from pathforge_dashboard.widgets import answers, text, url

#: What belongs to one task's runs, and would only raise warnings among another's.
_OF_ONE_TASK = (
    *("run", "baseline", "metric", "show", "where", "rows", "columns", "labels", "slice", "by"),
    *("label", "predicted", "outcome", "query", "sample", "classes", "among"),
    *("row", "column", "over", "pool"),
    *("rule", "file", "imported", "set", "set_for", *LOCAL),
)
#: A link to more runs than this would be longer than proxies accept.
_MOST_PINNED = 1000
_TAG_LENGTH = 6
_BY_CLASS = "-"


def as_linked(catalog: Catalog, choices: Choices) -> Catalog:
    """Read the paths by the link's pattern, and offer the switch between classes and groups."""
    try:
        if given := choices.text("pattern").strip():
            catalog = with_pattern(catalog, given)
        if class_map := catalog.class_map:
            titles = {_BY_CLASS: "Classes"} | {name: f"By {name}" for name in class_map.names}
            resets = ("label", "predicted", "classes", "set", "period")
            column = choices.pick(
                "Classes or groups", "groups", titles, class_map.usual or None, resets=resets
            )
            url.pick(column, width="stretch")
            if column.value != class_map.usual:
                catalog = with_groups(catalog, column.value * (column.value != _BY_CLASS))
    except InputError as error:
        choices.problems.append(replace(error.problem, severity="warning"))
    return catalog


def choose(catalog: Catalog, choices: Choices, asker: Asker) -> RunSet:
    """Show the controls, and return the runs that they leave."""
    tags = set(filter(None, choices.text("among").split(".")))
    parts = _linked_parts(catalog, {*tags, *map(_tag, choices.texts("run"))})
    task = _task(catalog, parts, choices)
    linked = [*(run for run in catalog.derived_runs if run.id in choices.texts("run")), *parts]
    own = dict.fromkeys([*catalog.runs_of(task), *linked])
    runs = [run for run in answers.as_linked([*catalog.runs, *own], choices) if run.task is task]
    runs = _experiment(RunSet(catalog, task, tuple(dict.fromkeys(runs))), choices)
    choices.reject("among", sorted(tags - {_tag(run.id) for run in runs}))
    runs = [run for run in runs if _tag(run.id) in tags] or runs
    label_column = _label_column(runs, choices)
    scope = Scope(label_column, _slices(runs, label_column, choices, asker))
    if scope.slices:
        cause = f"Only {spelled(scope.slices)} is scored here"
        choices.problems.append(note(cause, "A status is of the whole run."))
    return RunSet(catalog, task, tuple(runs), scope, asker)


def offer_newer_runs(run_set: RunSet) -> None:
    """Say so if a copied link hides runs that came after it."""
    alike = (
        run
        for run in run_set.catalog.runs_of(run_set.task)
        if run.experiment in run_set.experiments()
    )
    if (hidden := len(list(alike)) - len(run_set.runs)) > 0:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.message(f"This link leaves out {count(hidden, 'newer run')}.")
            st.button("Show all runs", on_click=url.update, args=[{"among": None}])


def pinned_runs(run_set: RunSet) -> str:
    """Return the value of ``among`` that keeps later runs out of this view; blank if too long."""
    return ".".join(_tag(run.id) for run in run_set.runs) * (len(run_set.runs) <= _MOST_PINNED)


def follow_split_files(runs: Sequence[Run]) -> None:
    """Let a link to a file that holds several runs stand for all of them."""
    parts: dict[str, list[str]] = {}
    for run in runs:
        if run.identity.whole:
            parts.setdefault(run.identity.whole, []).append(run.id)
    tags = {_tag(whole): ".".join(map(_tag, ids)) for whole, ids in parts.items()}
    linked = url.params()
    followed = {
        "run": [id for given in linked.get("run", ()) for id in parts.get(given, [given])],
        "baseline": [parts.get(given, [given])[0] for given in linked.get("baseline", ())],
        "among": [
            ".".join(tags.get(tag, tag) for tag in given.split("."))
            for given in linked.get("among", ())
        ],
    }
    if parts and url.params(followed) != linked:
        url.rewrite(followed)


def _tag(id: str) -> str:
    return id[-_TAG_LENGTH:]


def _linked_parts(catalog: Catalog, tags: set[str]) -> list[Run]:
    """Return the single bins that a link names. A season has too many to list them all."""
    if not (tags := tags - {_tag(run.id) for run in (*catalog.runs, *catalog.derived_runs)}):
        return []
    return [part for run in catalog.runs for part in run.parts() if _tag(part.id) in tags]


def _task(catalog: Catalog, parts: Sequence[Run], choices: Choices) -> Task:
    everyone = (*catalog.runs, *catalog.derived_runs, *parts)
    linked = next((run.task.name for run in everyone if run.id == choices.text("run")), None)
    # A task that has only facets is offered to the links that ask for it.
    asked = (
        run.task for run in catalog.derived_runs if run.task.name in (linked, choices.text("task"))
    )
    tasks = {task.name: task for task in (*(catalog.tasks or TASKS[:1]), *asked)}
    titles = {name: task.title for name, task in tasks.items()}
    task = choices.pick("Task", "task", titles, linked, resets=(*_OF_ONE_TASK, "experiment"))
    if len(tasks) > 1:
        url.pick(task, width="stretch")
    return tasks[task.value]


def _experiment(run_set: RunSet, choices: Choices) -> list[Run]:
    """Trained models are shown one benchmark, study or plan at a time."""
    if len(parts := run_set.experiments()) < 2:
        return list(run_set.runs)
    linked = next((run.experiment for run in run_set.runs if run.id == choices.text("run")), None)
    titles = {name: name.rpartition("/")[2] for name in parts}
    offered = titles if len(set(titles.values())) == len(titles) else list(parts)
    chosen = choices.pick("Experiment", "experiment", offered, linked, resets=_OF_ONE_TASK)
    url.pick(chosen, width="stretch")
    return list(parts[chosen.value].runs)


def _label_column(runs: Sequence[Run], choices: Choices) -> str:
    own = {run.preliminary_summary(WHOLE).comparability.label_column for run in runs} - {""}
    default = own.pop() if len(own) == 1 else ""
    titles = {name: name or "each run's own" for name in (default, *label_columns(runs))}
    resets = ("label", "predicted", "slice", "by", "set")
    column = choices.pick("Label column", "labels", titles, resets=resets)
    if len(titles) > 1:
        url.pick(column, width="stretch")
    return "" if column.value == default else column.value


def _slices(runs: Sequence[Run], label_column: str, choices: Choices, asker: Asker) -> Pairs:
    values, is_complete = groupings(runs, label_column, asker)
    if not is_complete:  # Until every run has been read, the link is taken at its word.
        for column, _, value in (given.partition(":") for given in choices.texts("slice")):
            values[column] = [*values.get(column, ()), value]
    picks, slices = choices.pairs("Slice", "slice", values, "All")
    if values:
        url.picks(picks, wrap=True)
    return tuple(sorted(slices))
