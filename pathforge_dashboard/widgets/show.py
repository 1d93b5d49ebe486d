"""Tables and figures on a page. Every one goes through here."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pathforge_core.views.sheet import DASH, INTERVAL, Sheet
from pathforge_dashboard.widgets import downloads, url

_ROW_HEIGHT = 28
_HEADER_HEIGHT = 36
_CHART = {"displayModeBar": False, "showTips": False}


def table(sheet: Sheet, *, rows: int = 14, hide: Sequence[str] = (), **selection: Any) -> None:
    """Show up to ``rows`` rows at once; the rest scroll."""
    frame = _for_screen(sheet.without(*hide))
    numbers = {
        name: st.column_config.NumberColumn(format=f"%.{sheet.decimals_of(name)}f")
        for name in frame
        if frame[name].dtype.kind == "f"
    }
    st.dataframe(
        frame,
        hide_index=True,
        column_config=numbers,
        row_height=_ROW_HEIGHT,
        height=_HEADER_HEIGHT + _ROW_HEIGHT * min(max(len(frame), 1), rows),
        placeholder=DASH,
        **selection,
    )
    downloads.control(sheet.name, sheet)


def run_table(sheet: Sheet, ids: Sequence[str], selected: Sequence[str], *, rows: int) -> None:
    """Show a table whose ticked rows are the URL's ``run`` parameter."""
    ticked = sorted(ids.index(id) for id in selected if id in ids)
    # A table takes its selection only when it is created, and creating it anew loses the scroll
    # position and the sorting. So its key changes only when the URL and the table disagree.
    generation = st.session_state.get("run_table", 0)
    state = st.session_state.get(f"runs_{generation}")
    if state is not None and sorted(state["selection"]["rows"]) != ticked:
        generation += 1
    st.session_state["run_table"] = generation
    key = f"runs_{generation}"

    def write() -> None:
        now = [ids[row] for row in st.session_state[key]["selection"]["rows"]]
        kept = [id for id in selected if id in now or id not in ids]
        url.update(run=list(dict.fromkeys(kept + now)))

    default = {"selection": {"rows": ticked}}
    table(sheet, rows=rows, hide=["Id"], key=key, on_select=write, selection_default=default)


def clickable_table(sheet: Sheet, on_click: Callable[[int], None], *, rows: int = 14) -> None:
    """Call ``on_click`` with the position of the row that the visitor clicks."""
    name = f"table_{sheet.name}"
    key = _fresh_key(name)

    def clicked() -> None:
        if cells := st.session_state[key]["selection"]["cells"]:
            _retire_key(name)
            on_click(cells[0][0])

    table(sheet, rows=rows, key=key, on_select=clicked, selection_mode="single-cell")


def figure(
    name: str,
    drawn: go.Figure,
    on_click: Callable[[int, int], None] | None = None,
    *,
    data: pd.DataFrame | None = None,
) -> None:
    """Show a figure. ``on_click`` gets the number of the trace and of the point in it.

    ``data`` is offered as a download, for a figure whose numbers are in no table on the page.
    """
    key = _fresh_key(name)

    def clicked() -> None:
        if on_click and (points := st.session_state[key]["selection"]["points"]):
            _retire_key(name)
            on_click(points[0]["curve_number"], points[0]["point_index"])

    selection: dict[str, Any] = (
        {"on_select": clicked, "selection_mode": "points"} if on_click else {}
    )
    st.plotly_chart(drawn, key=key, config=_CHART, **selection)
    downloads.control(name, None if data is None else Sheet(name, data), key)


def link(page: str, label: str, /, **changes: url.Value) -> None:
    """Link to another page, with the view carried along. ``label`` must be fixed text."""
    icon = ":material/arrow_forward:"
    st.page_link(f"pages/{page}.py", label=label, icon=icon, query_params=url.carried(**changes))


def go_to(page: str, **changes: url.Value) -> None:
    st.switch_page(f"pages/{page}.py", query_params=url.carried(**changes))


def _for_screen(sheet: Sheet) -> pd.DataFrame:
    """Fold each interval's bounds into one column. Values stay numbers, so that they sort."""
    frame = sheet.frame
    for turn, (name, (low, high)) in enumerate(sheet.intervals.items()):
        frame = frame.assign(**{low: sheet.brackets(name)}).drop(columns=high)
        frame = frame.rename(columns={low: INTERVAL + " " * turn})
    marks = [name for name in frame if frame[name].dtype.kind == "b"]
    return frame.assign(**{name: frame[name].map({True: "✓"}).fillna("") for name in marks})


def _fresh_key(name: str) -> str:
    """Key a clickable widget so that it forgets each click: the URL holds what was chosen."""
    return f"{name}_{st.session_state.get(f'clicks_{name}', 0)}"


def _retire_key(name: str) -> None:
    st.session_state[f"clicks_{name}"] = st.session_state.get(f"clicks_{name}", 0) + 1
