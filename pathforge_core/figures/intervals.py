"""Figures with a point and its interval on each row."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUE, GREY
from pathforge_core.figures.style import (
    Look,
    Trace,
    figure,
    guide,
    line,
    looks,
    row_axis,
    value_axis,
)


def ranking_plot(table: pd.DataFrame, *, title: str = "") -> go.Figure:
    """Draw ``Project.compare()``: each run's value and interval, filled if tied with the best.

    ``title`` names the value axis.
    """
    table = table.dropna(subset="value").reset_index(drop=True)
    tied = table["tied_with_best"].fillna(False).astype(bool)
    kinds = (
        (table[tied], "Tied with best", Look(BLUE, "circle")),
        (table[~tied], "Not tied" if tied.any() else "Value", Look(GREY, "circle-open")),
    )
    traces = [_whiskers(rows, rows.index, name, look) for rows, name, look in kinds if len(rows)]
    names = table["name"]
    if "group" in table and table["group"].nunique() > 1:
        names = names + " (" + table["group"] + ")"
    axes = {"xaxis": value_axis(title), "yaxis": row_axis(list(names))}
    return figure(traces, height=110 + 32 * len(table), showlegend=True, **axes)


def grouped_intervals(
    table: pd.DataFrame,
    rows: str,
    ticks: dict[str, str],
    title: str,
    colors: Mapping[str, str],
    *,
    zero: bool = False,
) -> go.Figure:
    """Draw the columns value, low and high, with a row for each key of ``ticks`` in ``rows``."""
    look, position = looks(table["run"], colors), pd.Index(list(ticks))
    table = table[table[rows].isin(position)]
    traces = [guide([0, 0], [-0.5, len(ticks) - 0.5])] if zero else []
    for turn, (run, own) in enumerate(table.groupby("run", sort=False)):
        heights = position.get_indexer(own[rows]) + 0.7 * ((turn + 0.5) / len(look) - 0.5)
        traces.append(_whiskers(own, heights, own["name"].iloc[0], look[run]))
    return figure(
        traces,
        height=100 + 20 * len(look) + (22 + 9 * len(look)) * len(ticks),
        xaxis=value_axis(title, zeroline=False),
        yaxis=row_axis(list(ticks.values())),
        showlegend=True,
    )


def _whiskers(rows: pd.DataFrame, heights: Sequence[float], name: str, look: Look) -> Trace:
    reach = {"array": rows["high"] - rows["value"], "arrayminus": rows["value"] - rows["low"]}
    return line(rows["value"], heights, name, look, mode="markers") | {
        "error_x": {"type": "data", "color": look.color, "width": 0, **reach},
        "customdata": rows[["low", "high"]],
        "hovertemplate": "%{x:.3f} [%{customdata[0]:.3f}, %{customdata[1]:.3f}]<extra></extra>",
    }
