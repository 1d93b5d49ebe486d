"""Figures with a point and its interval on each row."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUE, GREY
from pathforge_core.figures.style import (
    Look,
    Trace,
    error_bars,
    figure,
    line,
    reference_line,
    row_axis,
    run_styles,
    value_axis,
)


def ranking_plot(table: pd.DataFrame, *, title: str = "") -> go.Figure:
    """Draw ``Project.compare()``: each run's value with its 95% confidence interval.

    Parameters
    ----------
    table
        One row for each run, with the columns name, value, low, high and tied_with_best. A point
        is filled if the run is not significantly different from the best.
    title
        The title of the value axis.

    Examples
    --------
    >>> ranking_plot(project.compare("auroc"), title="AUROC").show()
    """
    table = table.dropna(subset="value").reset_index(drop=True)
    tied, hollow = table["tied_with_best"].astype("boolean"), Look(GREY, "circle-open")
    kinds = (
        (table[tied], "Not significantly different from the best", Look(BLUE, "circle")),
        (table[~tied], "Significantly different from the best", hollow),
        (table[tied.isna()], "Not tested" if tied.notna().any() else "Value", hollow),
    )
    traces = [_whiskers(rows, rows.index, name, style) for rows, name, style in kinds if len(rows)]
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
    styles, position = run_styles(table["run"], colors), pd.Index(list(ticks))
    table = table[table[rows].isin(position)]
    traces = [reference_line([0, 0], [-0.5, len(ticks) - 0.5])] if zero else []
    for index, (run, subset) in enumerate(table.groupby("run", sort=False)):
        heights = position.get_indexer(subset[rows]) + 0.7 * ((index + 0.5) / len(styles) - 0.5)
        traces.append(_whiskers(subset, heights, subset["name"].iloc[0], styles[run]))
    return figure(
        traces,
        height=100 + 20 * len(styles) + (22 + 9 * len(styles)) * len(ticks),
        xaxis=value_axis(title, zeroline=False),
        yaxis=row_axis(list(ticks.values())),
        showlegend=True,
    )


def rank_plot(table: pd.DataFrame) -> go.Figure:
    """Draw the columns row, value, low and high of some mean ranks."""
    return figure(
        [_whiskers(table, table.index, "", Look(BLUE, "circle"))],
        height=70 + (31 if table["row"].str.len().max() > 22 else 22) * len(table),
        xaxis=value_axis("Mean rank (1 is best)", zeroline=False),
        yaxis=row_axis(list(table["row"])),
        showlegend=False,
    )


def forest_plot(table: pd.DataFrame, title: str) -> go.Figure:
    """Draw the columns subgroup, patients, events, mean, low, high and remark.

    The first row is the whole cohort, whose value is also drawn as a line.
    """
    table = table.rename(columns={"mean": "value"}).reset_index(drop=True)
    # A gap sets each column's subgroups apart.
    heights = table.index + 0.5 * table["by"].ne(table["by"].shift()).cumsum()
    heights, overall = (heights - heights[0]).to_numpy(), table["value"][0]
    ends = [-0.7, heights[-1] + 0.7]
    has_interval, is_whole = table["low"].notna(), table.index == 0
    looks = (
        (is_whole, Look(BLUE, "diamond")),
        (has_interval & ~is_whole, Look(BLUE, "square")),
        (~has_interval & ~is_whole, Look(GREY, "square-open")),
    )
    traces = [reference_line([overall] * 2, ends)]
    traces += (_whiskers(table[rows], heights[rows], "", look) for rows, look in looks)
    counts = [
        f"{each.patients:,}"
        + ("" if pd.isna(each.events) else f" ({each.events:,})")
        + (f"<br>{each.remark}" if each.remark else "")
        for each in table.itertuples()
    ]
    rows = {"tickvals": heights, "range": ends[::-1]}
    names = row_axis(list(table["subgroup"])) | rows
    heading = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "showarrow": False}
    heading |= {"xanchor": "left", "yanchor": "bottom", "align": "left"}
    heading["text"] = "Patients<br>(events)" if table["events"].notna().any() else "Patients"
    has_two_lines = any("<br>" in text for text in (*names["ticktext"], *counts))
    # An axis is drawn only if a trace uses it.
    beside = {"type": "scatter", "x": [overall], "y": [None], "yaxis": "y2"}
    return figure(
        [*traces, beside],
        height=90 + round((31 if has_two_lines else 19) * ends[1]),
        margin={"l": 10, "r": 60, "t": 34, "b": 10},
        xaxis=value_axis(title, zeroline=False),
        yaxis=names,
        yaxis2=names | {"ticktext": counts, "overlaying": "y", "side": "right"},
        annotations=[heading],
        showlegend=False,
    )


def _whiskers(rows: pd.DataFrame, heights: Sequence[float], name: str, style: Look) -> Trace:
    return line(rows["value"], heights, name, style, mode="markers") | {
        "error_x": error_bars(rows, "value", style.color, type="data"),
        "customdata": rows[["low", "high"]],
        "hovertemplate": "%{x:.3f} [%{customdata[0]:.3f}, %{customdata[1]:.3f}]<extra></extra>",
    }
