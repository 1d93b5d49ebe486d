"""The request that the URL makes, and the controls for it that several pages share."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import Changes
from pathforge_core.views.shared.request import MOST_SELECTED, Request
from pathforge_dashboard.widgets import edits, text, url, visit


def request(usual_count: int = 1, most_selected: int = MOST_SELECTED) -> Request:
    shown = visit.current()
    return Request.linked(shown.run_set, shown.choices, usual_count, most_selected)


def row() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def metric(asked: Request) -> None:
    url.pick(*asked.metric_picks())


def cutoff(asked: Request) -> None:
    url.pick(*asked.cutoff_picks())


def runs(asked: Request) -> None:
    """Let the visitor pick runs. Without a choice, the best stand in, and cannot be removed."""
    url.picks(asked.selection, wrap=True)
    _narrowing(asked)


def run(asked: Request) -> None:
    """Let the visitor pick one run: the first of the selection, which keeps its other runs."""
    titles, chosen = asked.selection.options, asked.selection.values

    def with_first(id: str) -> Changes:
        return {"run": [id, *(chosen if id in chosen else chosen[1:])], "sample": None}

    first = next(iter(chosen), None)
    state = url.bound("run", first, with_first, titles)
    index = edits.position(titles, first)
    st.selectbox("Run", list(titles), index, format_func=titles.__getitem__, **state)
    _narrowing(asked)


def hidden_selection(request: Request) -> None:
    """Name the ticked runs that the filter hides, since other pages still show them."""
    listed = {scored.id for scored in request.listed}
    if hidden := [id for id in request.ticked if id not in listed]:
        names = [request.run_set.names[id] for id in hidden]
        shown = "; ".join(names[:3]) + ("; ..." if len(names) > 3 else "")
        remaining = [id for id in request.ticked if id in listed]
        text.message_with_button(
            f"The filter hides {count(len(hidden), 'ticked run')}, which other pages still show: "
            f"{shown}",
            "Untick",
            {"run": remaining},
        )


def _narrowing(asked: Request) -> None:
    """Show what decides the runs on offer: the transforms, and a filter set on Runs."""
    url.pick(*asked.transform_picks(asked.selected))
    if (where := asked.filters[0]).values:
        url.picks(where, width=300)
