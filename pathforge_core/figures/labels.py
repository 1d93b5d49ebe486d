"""Figures with a row or a point for each label."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathforge_core.comparison.labels import in_order
from pathforge_core.figures.colors import BLUE, ORANGE
from pathforge_core.figures.style import (
    LEGEND_LINE,
    by_run,
    error_bars,
    escape_all,
    figure,
    hatching,
    line,
    log_axis,
    named_axis,
    reference_line,
    row_axis,
    value_axis,
    wrapped,
)
from pathforge_core.model.text import count

_POINTS_NAMED = 20
_ONE_LINE = 30
_STROKES = {"macro": "– –", "micro": "···"}
_PATTERNS = ("", "/", ".", "x", "\\", "-", "+", "|")


def label_bars(
    table: pd.DataFrame,
    *,
    labels: Sequence[str] | None = None,
    title: str = "",
    colors: Mapping[str, str] | None = None,
) -> go.Figure:
    """Draw ``Run.labels()``, or several joined, with each run's macro and micro as lines.

    Parameters
    ----------
    table
        One row for each run and label. The columns low and high, if present, are drawn as
        confidence intervals.
    labels
        The labels to draw, in order. By default, all of them.
    title
        The title of the value axis.
    colors
        A colour for each run id. By default, those of the palette in turn.
    """
    table = table.reindex(columns=table.columns.union(["low", "high", "units", "unit"]))
    labels = list(table["label"].unique() if labels is None else labels)
    position, runs = pd.Index(labels), by_run(table, colors)
    ends = (-0.5, len(labels) - 0.5)
    lines = {"macro": "dash"} | ({"micro": "dot"} if table["micro"].notna().any() else {})
    traces = []
    for index, (rows, run_name, look) in enumerate(runs):
        shown, first = in_order(rows[rows["label"].isin(labels)], labels), rows.iloc[0]
        averages = "  ".join(f"{_STROKES[name]} {name} {first[name]:.3f}" for name in lines)
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": shown["value"],
                "y": position.get_indexer(shown["label"]),
                "name": wrapped(run_name, LEGEND_LINE * 2 // 3) + f"<br>{averages}",
                "marker": {
                    "color": look.color,
                    "opacity": np.where(shown["units"] == 1, 0.2, 0.55),
                    "pattern": hatching(_PATTERNS[index % len(_PATTERNS)] if len(runs) > 2 else ""),
                },
                # Without this, Plotly fails on a click where each bar has an opacity of its own.
                "selected": {"marker": {"opacity": 1}},
                "error_x": error_bars(shown, "value", look.color, width=3),
                # Plotly would round 0.625 up, and the sentences round it to the even digit.
                "text": shown["value"].map("{:.2f}".format) if len(runs) <= 2 else None,
                "insidetextanchor": "start",
                "constraintext": "none",
                "textangle": 0,
                "cliponaxis": False,
                "hovertext": escape_all(shown["label"] + ", n = " + shown["count"].astype(str)),
                "hovertemplate": "%{hovertext}: %{x:.3f}<extra></extra>",
            }
        )
        for name, dash in lines.items():
            traces.append(reference_line([first[name]] * 2, ends, color=look.color, dash=dash))
    ticks = _sizes(table, labels)
    is_long = any(len(tick) > _ONE_LINE for tick in ticks)
    row_height = max(15 * len(runs) + 4, 30 if is_long else 0, min(46, 440 // max(len(labels), 1)))
    return figure(
        traces,
        height=110 + 20 * len(runs) + row_height * len(labels),
        xaxis=value_axis(
            title,
            range=[0, 1.02 * max(1, table[["value", "high"]].max(axis=None))],
            fixedrange=True,
        ),
        yaxis=(row_axis(ticks) if row_height >= 30 else named_axis(ticks, downward=True))
        | {"fixedrange": True},
        showlegend=True,
    )


def _sizes(table: pd.DataFrame, labels: Sequence[str]) -> list[str]:
    """Name each label with its size: in units such as patients, if the table has those."""
    unit = next(iter(table["unit"].dropna()), "")
    sizes = table.groupby("label")["units" if unit else "count"].agg(["min", "max"])
    ticks = []
    for label, low, high in sizes.reindex(labels, fill_value=0).astype(int).itertuples():
        start = f"{low:,}–" if low < high else ""
        size = f"{start}{count(high, unit)}" if unit else f"n = {start}{high:,}"
        ticks.append(f"{label} ({size})")
    return ticks


def gap_bars(gap: pd.DataFrame) -> go.Figure:
    """Draw a ``macro_micro_gap`` table."""
    ticks = [
        f"{label} ({value:.2f}, n = {size:,})"
        for label, value, size in zip(gap["label"], gap["value"], gap["count"], strict=True)
    ]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": gap["contribution"],
        "marker": {"color": [BLUE if part > 0 else ORANGE for part in gap["contribution"]]},
        "texttemplate": "%{x:+.3f}",
        "hoverinfo": "skip",
    }
    return figure(
        [bars],
        height=90 + 30 * len(gap),
        xaxis=value_axis("Contribution to macro minus micro", zeroline=True),
        yaxis=named_axis(ticks, downward=True),
    )


def size_scatter(table: pd.DataFrame, title: str, colors: Mapping[str, str]) -> go.Figure:
    """Draw a ``per_label`` table's values against the labels' sizes."""
    table = table[table["count"] > 0]
    traces = [
        line(rows["count"], rows["value"], name, look, mode="markers")
        | {
            "hovertext": escape_all(rows["label"]),
            "hovertemplate": "%{hovertext}: %{y:.3f}, n = %{x}<extra></extra>",
        }
        for rows, name, look in by_run(table, colors)
    ]
    if len(table) <= _POINTS_NAMED:
        naming = {"mode": "markers+text", "textposition": "top center", "cliponaxis": False}
        traces = [trace | naming | {"text": trace["hovertext"]} for trace in traces]
    axes = {
        "xaxis": log_axis("Label size (n)", table["count"]),
        "yaxis": value_axis(title),
    }
    return figure(traces, height=460, showlegend=True, **axes)
