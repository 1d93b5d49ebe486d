"""Figures with a point and its interval on each row."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.style import (
    BLUE,
    GREY,
    ORANGE,
    Look,
    Trace,
    figure,
    guide,
    line,
    looks,
    named_axis,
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
        names = table["group"] + ": " + names
    axes = {"xaxis": value_axis(title), "yaxis": named_axis(list(names), downward=True)}
    return figure(traces, height=110 + 22 * len(table), showlegend=True, **axes)


def grouped_intervals(
    table: pd.DataFrame, rows: str, ticks: dict[str, str], title: str, *, zero: bool = False
) -> go.Figure:
    """Draw the columns value, low and high, with a row for each key of ``ticks`` in ``rows``."""
    look, position = looks(table["run"]), pd.Index(list(ticks))
    table = table[table[rows].isin(position)]
    traces = [guide([0, 0], [-0.5, len(ticks) - 0.5])] if zero else []
    for turn, (run, own) in enumerate(table.groupby("run", sort=False)):
        heights = position.get_indexer(own[rows]) + 0.7 * ((turn + 0.5) / len(look) - 0.5)
        traces.append(_whiskers(own, heights, own["name"].iloc[0], look[run]))
    return figure(
        traces,
        height=100 + 20 * len(look) + (18 + 9 * len(look)) * len(ticks),
        xaxis=value_axis(title, zeroline=False),
        yaxis=named_axis(list(ticks.values()), downward=True),
        showlegend=True,
    )


def excess_plot(table: pd.DataFrame) -> go.Figure:
    """Draw ``site_bias``: each run's excess of hits from the query's own site."""
    table = table.assign(value=table["excess"])
    kinds = (
        (table[table["biased"]], "Biased", Look(ORANGE, "diamond")),
        (table[~table["biased"]], "No clear bias", Look(GREY, "circle-open")),
    )
    traces = [_whiskers(rows, rows.index, name, look) for rows, name, look in kinds if len(rows)]
    return figure(
        [guide([0, 0], [-0.5, len(table) - 0.5]), *traces],
        height=110 + 20 * len(table),
        xaxis=value_axis("Observed less expected share", zeroline=False),
        yaxis=named_axis(list(table["name"]), downward=True),
        showlegend=True,
    )


def _whiskers(rows: pd.DataFrame, heights: Sequence[float], name: str, look: Look) -> Trace:
    reach = {"array": rows["high"] - rows["value"], "arrayminus": rows["value"] - rows["low"]}
    return line(rows["value"], heights, name, look, mode="markers") | {
        "error_x": {"type": "data", "color": look.color, "width": 0, **reach},
        "customdata": rows[["low", "high"]],
        "hovertemplate": "%{x:.3f} [%{customdata[0]:.3f}, %{customdata[1]:.3f}]<extra></extra>",
    }
