"""Tables and figures on a page. Every one goes through here."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from pathforge_core.views.sheet import DASH, Sheet
from pathforge_core.views.view import Chart, Link, Table
from pathforge_dashboard.widgets import downloads, url, visit

_ROW_HEIGHT = 28
_HEADER_HEIGHT = 36
_CHART = {"displayModeBar": False, "showTips": False}
_INTERVAL = "95% interval"


def table(block: Table) -> None:
    sheet = block.sheet
    if block.rows:
        selection = _ticks(list(sheet.frame["run"])) if block.of_runs else _clicks(block)
        frame, formats = _for_screen(sheet.without("run") if block.of_runs else sheet)
        st.dataframe(
            frame,
            hide_index=True,
            column_config=formats,
            row_height=_ROW_HEIGHT,
            height=_HEADER_HEIGHT + _ROW_HEIGHT * min(max(len(frame), 1), block.rows),
            placeholder=DASH,
            **selection,
        )
    if len(sheet.frame):
        downloads.control(sheet.name, sheet)


def chart(block: Chart) -> None:
    key = _fresh_key(block.name)

    def clicked() -> None:
        if block.on_click and (points := st.session_state[key]["selection"]["points"]):
            _retire_key(block.name)
            _follow(block.on_click(points[0]["curve_number"], points[0]["point_index"]))

    selection: dict[str, Any] = {"on_select": clicked, "selection_mode": "points"}
    st.plotly_chart(block.figure, key=key, config=_CHART, **(selection if block.on_click else {}))
    downloads.control(block.name, block.data, key)


def link(block: Link) -> None:
    page, icon = f"pages/{block.page}.py", ":material/arrow_forward:"
    st.page_link(page, label=block.title, icon=icon, query_params=url.carried(block.changes))


def go_where_clicked() -> None:
    """Follow a click that leads to another page, which a widget's callback cannot do."""
    if clicked := st.session_state.pop("clicked", None):
        st.switch_page(f"pages/{clicked.page}.py", query_params=url.carried(clicked.changes))


def _follow(clicked: Link) -> None:
    if clicked.page:
        st.session_state["clicked"] = clicked
    else:
        url.update(clicked.changes)


def _ticks(ids: Sequence[str]) -> dict[str, Any]:
    """Make a table's ticked rows the URL's ``run`` parameter."""
    selected = visit.current().choices.texts("run")
    ticked = sorted(ids.index(id) for id in selected if id in ids)
    # A table takes its selection only when it is created, and creating it anew loses the scroll
    # position and the sorting. So its key changes only when the URL and the table disagree.
    state = st.session_state.get(_fresh_key("runs"))
    if state is not None and sorted(state["selection"]["rows"]) != ticked:
        _retire_key("runs")
    key, known = _fresh_key("runs"), {run.id for run in visit.current().lineup.runs}

    def write() -> None:
        now = [ids[row] for row in st.session_state[key]["selection"]["rows"]]
        kept = [id for id in selected if id in now or (id in known and id not in ids)]
        url.update({"run": kept + now})

    return {"key": key, "on_select": write, "selection_default": {"selection": {"rows": ticked}}}


def _clicks(block: Table) -> dict[str, Any]:
    key = _fresh_key(name := f"table_{block.sheet.name}")

    def clicked() -> None:
        if block.on_click and (cells := st.session_state[key]["selection"]["cells"]):
            _retire_key(name)
            _follow(block.on_click(cells[0][0]))

    selection = {"key": key, "on_select": clicked, "selection_mode": "single-cell"}
    return selection if block.on_click else {}


def _for_screen(sheet: Sheet) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Fold each interval's bounds into one column. Values stay numbers, so that they sort."""
    lows = {low: name for name, (low, _) in sheet.intervals.items()}
    columns: dict[str, Any] = {}
    formats = {}
    for name, cells in sheet.without(*(high for _, high in sheet.intervals.values())).frame.items():
        title = _INTERVAL if name in lows else sheet.title(name)
        while title in columns:
            title += " "
        columns[title] = cells
        if name in lows:
            columns[title] = sheet.brackets(lows[name])
        elif cells.dtype.kind == "b":
            columns[title] = cells.map({True: "✓"}).fillna("")
        elif cells.dtype.kind == "f":
            formats[title] = st.column_config.NumberColumn(format=f"%.{sheet.decimals_of(name)}f")
    return pd.DataFrame(columns), formats


def _fresh_key(name: str) -> str:
    """Key a clickable widget so that it forgets each click: the URL holds what was chosen."""
    return f"{name}_{st.session_state.get(f'clicks_{name}', 0)}"


def _retire_key(name: str) -> None:
    st.session_state[f"clicks_{name}"] = st.session_state.get(f"clicks_{name}", 0) + 1
