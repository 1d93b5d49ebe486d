"""The runs in view, after the choices that hold on every page."""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from pathforge_core.model.metric import Metric, Task
from pathforge_core.model.options import Scope
from pathforge_core.model.run import Run
from pathforge_core.model.text import count
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.columns import label_columns, slice_values
from pathforge_core.workspace.entry import Entry, entries_of
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.server import hosting
from pathforge_dashboard.widgets import answers, text, url, visit

Result = TypeVar("Result")

_TASKS: dict[Task, str] = {"retrieval": "Retrieval", "classification": "Classifiers"}
#: What belongs to one task's runs, and would only raise warnings among the other's.
_OF_ONE_TASK = (
    *("run", "baseline", "metric", "show", "where", "rows", "columns", "labels", "slice", "by"),
    *("label", "predicted", "outcome", "query", "sample", "classes", "among"),
    *("rule", "file", "imported", "set", "set_for", *url.LOCAL),
)
#: A job that ends this soon is worth waiting for, to spare the page a second drawing.
_PATIENCE_SECONDS = 0.25
#: A link to more runs than this would be longer than proxies accept.
_MOST_PINNED = 1000


class PageDoneError(Exception):
    """Ends a page early. Unlike ``st.stop``, it lets the sidebar be finished."""


@dataclass(frozen=True, slots=True)
class View:
    workspace: Workspace
    catalog: Catalog
    task: Task
    scope: Scope
    entries: tuple[Entry, ...]

    @property
    def noun(self) -> str:
        return "query" if self.task == "retrieval" else "sample"

    def request(self, metrics: Sequence[Metric] = ()) -> bool:
        """Have every run scored in the background, and say whether that is done."""
        runs = [entry.run for entry in self.entries]
        jobs = hosting.current().background.score(runs, self.scope, metrics)
        pending = wait(jobs, _PATIENCE_SECONDS if len(jobs) <= 50 else 0).not_done
        visit.current().scoring |= pending
        return not pending

    def later(self, function: Callable[..., Result], *args: Hashable) -> Result | None:
        """Return a result if it is ready; if not, the page is drawn again when it is."""
        job = hosting.current().background.analyse(function, *args)
        if job.done():
            return job.result()
        visit.current().analysing.add(job)
        return None


def current() -> View:
    view: View = st.session_state["view"]
    return view


def choose(workspace: Workspace, catalog: Catalog) -> View:
    """Show the controls for the task, the label column and the slice."""
    _follow_split_files(catalog.runs)
    task = _task(catalog.runs)
    runs = _linked_runs([run for run in answers.as_linked(catalog.runs) if run.task == task])
    label_column = _label_column(runs)
    scope = Scope(label_column, _slices(runs, label_column))
    if scope.slices:
        with visit.current().notices:
            text.message(f"Only {scope.slice_text()} is scored here. A status is of the whole run.")
    view = st.session_state["view"] = View(workspace, catalog, task, scope, entries_of(runs, scope))
    return view


def pinned_runs(view: View) -> str:
    """Return the value of ``among`` that keeps later runs out of this view; blank if too long."""
    return (
        ".".join(_tag(entry.run) for entry in view.entries)
        if len(view.entries) <= _MOST_PINNED
        else ""
    )


def _tag(run: Run) -> str:
    return run.id[-6:]


def _follow_split_files(runs: Sequence[Run]) -> None:
    """Let a link to a file that holds several runs stand for all of them."""
    parts: dict[str, list[str]] = {}
    for run in runs:
        if run.identity.whole:
            parts.setdefault(run.identity.whole, []).append(run.id)
    if not parts:
        return
    tags = {whole[-6:]: ".".join(id[-6:] for id in ids) for whole, ids in parts.items()}
    linked = url.params()
    followed = {
        "run": [id for given in linked.get("run", ()) for id in parts.get(given, [given])],
        "baseline": [parts.get(given, [given])[0] for given in linked.get("baseline", ())],
        "among": [
            ".".join(tags.get(tag, tag) for tag in given.split("."))
            for given in linked.get("among", ())
        ],
    }
    if url.params(**followed) != linked:
        st.query_params.from_dict(url.params(**followed))


def _linked_runs(runs: list[Run]) -> tuple[Run, ...]:
    """Keep the runs that a copied link was made with, and say what that hides or misses."""
    tags = set(filter(None, st.query_params.get("among", "").split(".")))
    if gone := tags - set(map(_tag, runs)):
        url.reject("among", sorted(gone))
    kept = [run for run in runs if _tag(run) in tags] or runs
    if len(kept) < len(runs):
        with visit.current().notices, st.container(horizontal=True, vertical_alignment="center"):
            text.message(f"This link leaves out {count(len(runs) - len(kept), 'newer run')}.")
            st.button("Show all runs", on_click=lambda: url.update(among=None))
    return tuple(kept)


def _task(runs: Sequence[Run]) -> Task:
    present = {run.task for run in runs} or {"retrieval"}
    tasks = {task: title for task, title in _TASKS.items() if task in present}
    linked = (run.task for run in runs if run.id == st.query_params.get("run"))
    default = next(linked, next(iter(tasks)))
    if len(tasks) == 1:
        return url.read("task", tasks, default)
    return url.choice("Task", "task", tasks, default, resets=_OF_ONE_TASK)


def _label_column(runs: Sequence[Run]) -> str:
    columns = label_columns(runs) if runs and runs[0].task == "retrieval" else []
    own = {run.first_look(Scope()).basis.label_column for run in runs} - {""}
    default = own.pop() if len(own) == 1 else ""
    options = dict.fromkeys([default, *columns])
    if len(options) == 1:
        url.read("labels", options, default)
        return ""
    titles = {name: name or "each run's own" for name in options}
    chosen = url.choice(
        "Label column",
        "labels",
        titles,
        default,
        resets=("label", "predicted", "slice", "by", "set"),
    )
    return "" if chosen == default else chosen


def _slices(runs: Sequence[Run], label_column: str) -> tuple[tuple[str, str], ...]:
    if not (values := slice_values(runs, label_column)):
        url.read_all("slice", ())
        return ()
    explanation = "Score only the queries with these values. The references stay as they are."
    return tuple(
        sorted(url.pairs("Slice", "slice", values, placeholder="All", wrap=True, help=explanation))
    )
