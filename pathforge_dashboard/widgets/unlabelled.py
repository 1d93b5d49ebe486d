"""What there is to see of predictions without true labels."""

import streamlit as st

from pathforge_core.confidence.plan import MEANINGS
from pathforge_core.confidence.thresholds import Thresholds, thresholds_of
from pathforge_core.figures.acceptance import confidence_histogram, count_bars
from pathforge_core.model.metric import Metric
from pathforge_core.views.sheets import titled
from pathforge_dashboard.widgets import controls, plans, show, text
from pathforge_dashboard.widgets.view import PageDoneError, View

_MOST_BARS = 30


def instead_of_ranking(view: View) -> None:
    """If no run has true labels, there is nothing to rank: show this, and end the page."""
    if view.task == "retrieval" or not view.request():
        return
    if any(entry.card.status != "unlabelled" for entry in view.entries):
        return
    answer = st.container()
    entry = controls.run(view, Metric("macro_f1"))
    chosen = thresholds_of(entry, None, plans.linked_plan(entry))
    with answer:
        text.lead(f"There are no true labels, so nothing is scored. {chosen.headline()}")
    source = controls.score_source(entry, None)
    text.caption(f"{source} {MEANINGS[chosen.plan.rule]} The Thresholds page changes them.")
    for problem in chosen.problems:
        text.problem(problem)
    spread_and_counts(chosen)
    raise PageDoneError


def spread_and_counts(chosen: Thresholds) -> None:
    counts = chosen.counts().sort_values("before", ascending=False, kind="stable")
    left, right = st.columns([2, 3])
    with left:
        show.figure("confidence", confidence_histogram({"All samples": chosen.before.confidence}))
    with right:
        show.figure("class_counts", count_bars(counts.head(_MOST_BARS)))
    headings = {"label": "Class", "threshold": "Threshold", "before": "Before", "after": "After"}
    show.table(titled("class_counts", counts, **headings))
