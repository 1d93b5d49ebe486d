"""The request that the URL describes, and the controls that several pages share."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import Changes
from pathforge_core.views.next_requests import kept_selection
from pathforge_core.views.pages import opened_on
from pathforge_core.views.shared.picks import k_picks, metric_picks, transform_picks
from pathforge_core.views.shared.request import MOST_SELECTED, Request
from pathforge_dashboard.widgets import edits, text, url, visit


def request(usual_count: int = 1, most_selected: int = MOST_SELECTED) -> Request:
    now = visit.current()
    return opened_on(now.page, Request.linked(now.run_set, now.choices, usual_count, most_selected))


def row() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def metric(request: Request) -> None:
    url.pick(*metric_picks(request), also=kept_selection(visit.current().page, request))


def k(request: Request) -> None:
    url.pick(*k_picks(request), also=kept_selection(visit.current().page, request))


def runs(request: Request) -> None:
    """Let the visitor pick runs. With none picked, the best are shown and cannot be removed."""
    url.picks(request.selection, wrap=True)
    _transforms_and_filter(request)


def run(request: Request) -> None:
    """Let the visitor pick one run, which replaces only the first of the selected runs."""
    titles, chosen = request.selection.options, request.selection.values

    def with_first(id: str) -> Changes:
        return {
            "run": [id, *(chosen if id in chosen else chosen[1:])],
            "sample": None,
            "score": None,
        }

    first = next(iter(chosen), None)
    state = url.bound("run", first, with_first, titles)
    index = edits.position(titles, first)
    st.selectbox("Run", list(titles), index, format_func=titles.__getitem__, **state)
    _transforms_and_filter(request)


def hidden_selection(request: Request) -> None:
    """Name the ticked runs that the filter hides, since other pages still show them."""
    shown_ids = {scored.id for scored in request.filtered_runs}
    if hidden := [id for id in request.ticked if id not in shown_ids]:
        names = [request.run_set.names[id] for id in hidden]
        examples = "; ".join(names[:3]) + ("; ..." if len(names) > 3 else "")
        remaining = [id for id in request.ticked if id in shown_ids]
        text.message_with_button(
            f"The filter hides {count(len(hidden), 'ticked run')}, which other pages still show: "
            + examples,
            "Untick",
            {"run": remaining},
        )


def _transforms_and_filter(request: Request) -> None:
    """Show the controls that determine which runs can be picked."""
    url.pick(*transform_picks(request, request.selected))
    if (where := request.filters[0]).values:
        url.picks(where, wrap=True)
