"""The controls that several pages share."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pathforge_core.comparison.groups import differences, ranked
from pathforge_core.comparison.ranking import run_warnings, usual_metric
from pathforge_core.model.metric import AVERAGES, DEFINITIONS, MAX_K, Metric
from pathforge_core.model.problem import InputError
from pathforge_core.stats.cells import SCALES, Scale
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.tasks.retrieval.audits import leakage_problems
from pathforge_core.workspace.entry import Entry
from pathforge_dashboard.widgets import reading, text, url
from pathforge_dashboard.widgets.view import View

Result = TypeVar("Result")

MOST_RUNS = 8
SCALE_MEANINGS: dict[Scale, str] = {
    "f1": "A cell is twice its count over its row and column totals, so the diagonal is F1.",
    "recall": "A cell is its share of the row, so the diagonal is recall.",
    "precision": "A cell is its share of the column, so the diagonal is precision.",
    "count": "A cell is a plain count.",
}
_AVERAGES_HELP = "Macro counts every label equally; micro counts every query equally."


def row() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def metric(view: View) -> Metric:
    """Show the metric, and for retrieval its cutoff and average."""
    titles = {name: definition.title for name, definition in DEFINITIONS[view.task].items()}
    name = url.choice("Metric", "metric", titles, usual_metric(view.entries).name, width=160)
    if view.task == "classification":
        return Metric.parse(name)
    k = cutoff(view)
    averages = {average: average for average in AVERAGES}
    return Metric(name, k, url.segments("Average", "average", averages, help=_AVERAGES_HELP))


def cutoff(view: View) -> int | None:
    if view.task == "classification":
        return None
    k = _linked_cutoff(view)
    depth = max(entry.run.depth for entry in view.entries)
    st.selectbox("k", sorted({*range(1, depth + 1), k}), width=80, **url.bound("k", k, str))
    url.pin("k", [str(k)])
    return k


def scale() -> Scale:
    titles = {name: "F1" if name == "f1" else name.title() for name in SCALES}
    return url.segments("Scale", "scale", titles)


def linked_metric(view: View, k: int | None) -> Metric:
    """Return the URL's metric, on a page that needs it only to know which run is best."""
    usual = usual_metric(view.entries)
    name = url.read("metric", DEFINITIONS[view.task], usual.name)
    if view.task == "classification":
        return Metric.parse(name)
    return Metric(name, k or _linked_cutoff(view), url.read("average", AVERAGES, usual.average))


def runs(view: View, by: Metric, *, default: int = 1) -> list[Entry]:
    """Let the visitor pick runs, best first. Without a choice, take the ``default`` best."""
    order = _by_id(view, by)
    titles = {id: entry.name for id, entry in order.items()}
    chosen = url.choices("Runs", "run", titles, list(order)[:default], wrap=True)
    if len(chosen) > MOST_RUNS:
        text.warning(f"Only the first {MOST_RUNS} of the {len(chosen)} selected runs are shown.")
    return [order[id] for id in chosen[:MOST_RUNS]]


def run(view: View, by: Metric) -> Entry:
    """Let the visitor pick one run: the first of the selection, which keeps its other runs."""
    order = _by_id(view, by)
    selection = url.read_all("run", order) or list(order)[:1]
    url.pin("run", selection)

    def with_first(id: str) -> list[str]:
        return list(dict.fromkeys([id, *(selection if id in selection else selection[1:])]))

    state = url.bound("run", selection[0], with_first, resets=("sample",))
    st.selectbox("Run", list(order), format_func=lambda id: order[id].name, **state)
    return order[selection[0]]


def explain(*metrics: Metric) -> None:
    text.caption(" ".join(f"{metric.title}: {metric.meaning}" for metric in metrics))


def score_source(entry: Entry, k: int | None) -> str:
    """Say what the confidence comes from."""
    if not isinstance(entry.run, ClassifierRun):
        return f"The prediction is the plurality of the top {k}, and its score its smoothed share."
    entry.run.scorecard(entry.scope)
    kind, truth = entry.run.score_kind, entry.run.reading.first("label")
    sentences = (kind and f"The scores were read as {kind}.", truth and f"The truth is “{truth}”.")
    return " ".join(filter(None, sentences))


def for_each(entries: Sequence[Entry], work: Callable[[Entry], Result]) -> dict[Entry, Result]:
    """Do something for each run. One that cannot give it is left out, and the page says why."""
    results = {}
    for entry in entries:
        try:
            results[entry] = work(entry)
        except InputError as error:
            text.problem(entry.run.own(error.problem), entry.name)
    return results


def run_problems(entries: Sequence[Entry], *, grouping: bool = True) -> None:
    """Show what is seriously wrong with the runs that a page is about."""
    cards = {entry: entry.run.scorecard(entry.scope) for entry in entries}
    for entry in reading.clear(entries):
        card = cards[entry]
        for problem in card.problems:
            if problem.severity == "error" or not card.scored:
                text.problem(problem)
        for problem in leakage_problems(entry):
            text.problem(problem, entry.name)
    if grouping and (aspects := differences([entry for entry in entries if entry.card.scored])):
        text.warning(f"These runs differ in {', '.join(aspects)}, so their figures are not alike.")
    text.warning(run_warnings(entries))
    reading.summary(entries)
    reading.ask(entries)


def _by_id(view: View, by: Metric) -> dict[str, Entry]:
    view.request([by])
    return {entry.id: entry for entry in ranked(view.entries, by)}


def _linked_cutoff(view: View) -> int:
    return int(url.read_number("k", 1, MAX_K, whole=True) or usual_metric(view.entries).k or 1)
