"""Figures about thresholds and confidence."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUE, GREY, ORANGE, PINK
from pathforge_core.figures.style import (
    Look,
    Trace,
    escape,
    escape_all,
    figure,
    hatching,
    line,
    log_axis,
    named_axis,
    reference_line,
    run_styles,
    value_axis,
)
from pathforge_core.model.arrays import Floats

_MEASURES = {
    "f1": ("F1", PINK, "solid"),
    "precision": ("Precision", BLUE, "dash"),
    "recall": ("Recall", ORANGE, "dashdot"),
    "kept": ("Coverage", GREY, "dot"),
}
_UNIT_RANGE = [-0.02, 1.02]


def threshold_curves(table: pd.DataFrame, colors: Mapping[str, str]) -> go.Figure:
    """Draw one class's curves with the chosen point. Several runs show F1 and precision only."""
    styles = run_styles(table["run"], colors)
    traces: list[Trace] = []
    for run, rows in table.groupby("run", sort=False):
        name, chosen = rows["name"].iloc[0], rows["chosen"].iloc[0]
        for measure in _MEASURES if len(styles) == 1 else ("f1", "precision"):
            title, color, dash = _MEASURES[measure]
            if len(styles) > 1:
                title, color = f"{title}, {name}", styles[run].color
            style = {"mode": "lines", "line": {"color": color, "dash": dash}}
            traces.append(line(rows["threshold"], rows[measure], title, styles[run], **style))
        if np.isnan(chosen):  # The class has no threshold, and never passes.
            continue
        mark = styles[run] if len(styles) > 1 else Look(PINK, "circle")
        f1 = np.interp(chosen, rows["threshold"], rows["f1"])
        marker = {"color": mark.color, "symbol": mark.symbol, "size": 13}
        traces.append(reference_line([chosen, chosen], [0, 1], color=mark.color))
        point = line([chosen], [f1], f"Chosen: {chosen:.2f}", mark, marker=marker, mode="markers")
        traces.append(point | {"showlegend": len(styles) == 1})
    axes = {
        "xaxis": value_axis("Threshold", range=_UNIT_RANGE),
        "yaxis": value_axis("", range=_UNIT_RANGE),
    }
    return figure(traces, height=340 + 30 * len(styles), **axes)


def coverage_curves(table: pd.DataFrame, colors: Mapping[str, str]) -> go.Figure:
    """Draw a ``coverage`` table: accuracy as the least confident predictions are rejected."""
    styles = run_styles(table["run"], colors)
    hover = "threshold %{customdata}: coverage %{x:.1%}, accuracy %{y:.1%}<extra></extra>"
    traces = [
        line(rows["kept"], rows["precision"], rows["name"].iloc[0], styles[run])
        | {"customdata": rows["threshold"], "hovertemplate": hover}
        for run, rows in table.groupby("run", sort=False)
    ]
    axes = {
        "xaxis": value_axis("Coverage", range=_UNIT_RANGE),
        "yaxis": value_axis("Accuracy of accepted predictions"),
    }
    return figure(traces, showlegend=True, **axes)


def threshold_bars(table: pd.DataFrame) -> go.Figure:
    """Draw every class's threshold, with its precision before and after."""
    x = list(range(len(table)))
    shared = {
        "x": x,
        "hovertext": escape_all(table["label"]),
        "hovertemplate": "%{hovertext}: %{y:.2f}",
    }
    bars = {"type": "bar", "y": table["threshold"], "name": "Threshold", "marker": {"color": BLUE}}
    points = [
        line(x, table[column], name, style, mode="markers") | shared
        for column, name, style in (
            ("precision_before", "Precision before", Look(GREY, "circle-open")),
            ("precision", "Precision after", Look(ORANGE, "diamond")),
        )
    ]
    axes = {"xaxis": named_axis(list(table["label"])), "yaxis": value_axis("", range=[0, 1.04])}
    return figure([bars | shared | {"opacity": 0.6}, *points], height=420, **axes)


def count_bars(table: pd.DataFrame) -> go.Figure:
    """Draw how often each class is predicted, before and after thresholds."""
    traces = [
        {
            "type": "bar",
            "y": table[stage],
            "name": f"{stage.title()} thresholds",
            "marker": {"color": color, "pattern": hatching(pattern)},
            "hovertext": escape_all(table["label"]),
            "hovertemplate": "%{hovertext}: %{y}",
        }
        for stage, color, pattern in (("before", GREY, "/"), ("after", BLUE, ""))
    ]
    return figure(
        traces,
        xaxis=named_axis(list(table["label"])),
        yaxis=log_axis("Predictions", [1, *table["before"], *table["after"]]),
    )


def confidence_histogram(groups: Mapping[str, Floats]) -> go.Figure:
    """Draw each group's distribution of confidence, as proportions of the group's size."""
    edges = np.linspace(0, 1, 21)
    traces = [
        {
            "type": "bar",
            "x": (edges[:-1] + edges[1:]) / 2,
            "y": np.histogram(confidence.clip(0, 1), edges)[0] / len(confidence),
            "name": escape(f"{name} (n = {len(confidence):,})"),
            "marker": {"color": color, "pattern": hatching(pattern)},
        }
        for (name, confidence), color, pattern in zip(
            groups.items(), (BLUE, ORANGE), ("", "/"), strict=False
        )
    ]
    axes = {"xaxis": value_axis("Confidence"), "yaxis": value_axis("Proportion", tickformat=".0%")}
    return figure(traces, height=320, showlegend=True, **axes)
