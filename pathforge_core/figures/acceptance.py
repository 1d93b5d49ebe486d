"""Figures about thresholds and confidence."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUE, GREY, ORANGE, PINK
from pathforge_core.figures.style import (
    Look,
    by_run,
    escape_all,
    figure,
    hatching,
    histogram,
    line,
    log_axis,
    named_axis,
    reference_line,
    unit_axis,
    value_axis,
)
from pathforge_core.model.arrays import Floats

_MEASURES = {
    "f1": ("F1", PINK, "solid"),
    "precision": ("Precision", BLUE, "dash"),
    "recall": ("Recall", ORANGE, "dashdot"),
    "kept": ("Coverage", GREY, "dot"),
}


def threshold_curves(table: pd.DataFrame, colors: Mapping[str, str]) -> go.Figure:
    """Draw one class's curves with the chosen point. Several runs show F1 and precision only."""
    runs, traces = by_run(table, colors), []
    for rows, name, look in runs:
        for measure in _MEASURES if len(runs) == 1 else ("f1", "precision"):
            title, color, dash = _MEASURES[measure]
            if len(runs) > 1:
                title, color = f"{title}, {name}", look.color
            style = {"mode": "lines", "line": {"color": color, "dash": dash}}
            traces.append(line(rows["threshold"], rows[measure], title, look, **style))
        chosen = rows["chosen"].iloc[0]
        if np.isnan(chosen):  # The class has no threshold, and never passes.
            continue
        mark = look if len(runs) > 1 else Look(PINK, "circle")
        f1 = np.interp(chosen, rows["threshold"], rows["f1"])
        point = line([chosen], [f1], f"Chosen: {chosen:.2f}", mark, mode="markers")
        point["marker"]["size"] = 13
        traces.append(reference_line([chosen, chosen], [0, 1], color=mark.color))
        traces.append(point | {"showlegend": len(runs) == 1})
    height = 340 + 30 * len(runs)
    return figure(traces, height=height, xaxis=unit_axis("Threshold"), yaxis=unit_axis(""))


def coverage_curves(table: pd.DataFrame, colors: Mapping[str, str]) -> go.Figure:
    """Draw a ``coverage`` table: accuracy as the least confident predictions are rejected."""
    hover = "threshold %{customdata}: coverage %{x:.1%}, accuracy %{y:.1%}<extra></extra>"
    traces = [
        line(rows["kept"], rows["precision"], name, look)
        | {"customdata": rows["threshold"], "hovertemplate": hover}
        for rows, name, look in by_run(table, colors)
    ]
    accuracy = value_axis("Accuracy of accepted predictions")
    return figure(traces, xaxis=unit_axis("Coverage"), yaxis=accuracy, showlegend=True)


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
    shares = {
        f"{name} (n = {len(values):,})": np.histogram(values.clip(0, 1), edges)[0] / len(values)
        for name, values in groups.items()
    }
    axes = {"xaxis": value_axis("Confidence"), "yaxis": value_axis("Proportion", tickformat=".0%")}
    return figure(histogram(edges, shares), height=320, showlegend=True, **axes)
