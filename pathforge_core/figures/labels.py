"""Figures with a row or a point for each label."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.comparison.labels import in_order
from pathforge_core.figures.style import (
    BLUE,
    ORANGE,
    Trace,
    all_safe,
    figure,
    guide,
    hatching,
    line,
    looks,
    named_axis,
    safe,
    value_axis,
)

_POINTS_NAMED = 20
_PATTERNS = ("", "/", ".", "x", "\\", "-", "+", "|")


def label_bars(
    table: pd.DataFrame, *, labels: Sequence[str] | None = None, title: str = ""
) -> go.Figure:
    """Draw ``Run.labels()``, or several joined, with each run's macro and micro as lines.

    ``labels`` picks and orders the rows; ``title`` names the value axis.
    """
    labels = list(table["label"].unique() if labels is None else labels)
    position, look = pd.Index(labels), looks(table["run"])
    ends = (-0.5, len(labels) - 0.5)
    lines = {"macro": "dash"} | ({"micro": "dot"} if table["micro"].notna().any() else {})
    traces: list[Trace] = []
    for turn, (run, rows) in enumerate(table.groupby("run", sort=False)):
        shown, first = in_order(rows[rows["label"].isin(labels)], labels), rows.iloc[0]
        averages = ", ".join(f"{name} {first[name]:.3f}" for name in lines)
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "x": shown["value"],
                "y": position.get_indexer(shown["label"]),
                "name": safe(f"{first['name']} ({averages})"),
                "marker": {
                    "color": look[run].color,
                    "opacity": 0.7,
                    "pattern": hatching(_PATTERNS[turn % len(_PATTERNS)]),
                },
                "texttemplate": "%{x:.2f}",
                "textposition": "outside",
                "cliponaxis": False,
                "hovertext": all_safe(shown["label"] + ", n = " + shown["count"].astype(str)),
                "hovertemplate": "%{hovertext}: %{x:.3f}<extra></extra>",
            }
        )
        for name, dash in lines.items():
            traces.append(guide([first[name]] * 2, ends, color=look[run].color, dash=dash))
    sizes = table.groupby("label")["count"].agg(["min", "max"]).reindex(labels, fill_value=0)
    ticks = [
        f"{label} (n = {low:,}{f'–{high:,}' if high > low else ''})"
        for label, low, high in sizes.itertuples()
    ]
    row_height = max(15 * len(look) + 4, min(52, 440 // max(len(labels), 1)))
    return figure(
        traces,
        height=100 + 20 * len(look) + row_height * len(labels),
        xaxis=value_axis(
            f"{title} (dashed: macro{'; dotted: micro' * ('micro' in lines)})".strip(),
            range=[0, 1.05 * max(1, table["value"].max())],
            fixedrange=True,
        ),
        yaxis=named_axis(ticks, downward=True) | {"fixedrange": True},
        showlegend=True,
    )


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


def size_scatter(table: pd.DataFrame, title: str) -> go.Figure:
    """Draw a ``per_label`` table's values against the labels' sizes."""
    table = table[table["count"] > 0]
    look = looks(table["run"])
    traces = [
        line(rows["count"], rows["value"], rows["name"].iloc[0], look[run], mode="markers")
        | {
            "hovertext": all_safe(rows["label"]),
            "hovertemplate": "%{hovertext}: %{y:.3f}, n = %{x}<extra></extra>",
        }
        for run, rows in table.groupby("run", sort=False)
    ]
    if len(table) <= _POINTS_NAMED:
        naming = {"mode": "markers+text", "textposition": "top center", "cliponaxis": False}
        traces = [trace | naming | {"text": trace["hovertext"]} for trace in traces]
    axes = {
        "xaxis": value_axis("Size of the label", type="log", dtick="D2"),
        "yaxis": value_axis(title),
    }
    return figure(traces, height=460, showlegend=True, **axes)
