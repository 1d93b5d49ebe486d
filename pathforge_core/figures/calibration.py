"""Figures about calibration and temperature."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import GREY
from pathforge_core.figures.style import (
    by_run,
    curves,
    figure,
    line,
    log_axis,
    named_axis,
    nth_look,
    reference_line,
    run_styles,
    unit_axis,
    value_axis,
)


def reliability_diagram(
    table: pd.DataFrame, *, colors: Mapping[str, str] | None = None
) -> go.Figure:
    """Draw ``Run.reliability()``, or several joined: accuracy against confidence.

    Parameters
    ----------
    table
        One row for each run and bin of confidence. The bins' counts are drawn as bars below.
    colors
        A colour for each run id. By default, those of the palette in turn.
    """
    runs, traces = by_run(table, colors), [reference_line([0, 1], [0, 1])]
    for rows, name, look in runs:
        hover = "confidence %{x:.3f}, accuracy %{y:.3f}, n = %{customdata}<extra></extra>"
        points = line(rows["confidence"], rows["accuracy"], name, look)
        counts = {
            "type": "bar",
            "x": (rows["low"] + rows["high"]) / 2,
            "y": rows["count"],
            "yaxis": "y2",
            "marker": {"color": look.color},
            "texttemplate": "%{y:d}" if len(runs) == 1 else None,
            "textposition": "outside",
            "textfont": {"size": 10},
            "cliponaxis": False,
            "showlegend": False,
            "hovertemplate": "n = %{y}<extra></extra>",
        }
        traces += [points | {"customdata": rows["count"], "hovertemplate": hover}, counts]
    return figure(
        traces,
        height=420 + 20 * (len(runs) - 1),
        xaxis=value_axis("Confidence", range=[0, 1.01], anchor="y2"),
        yaxis=unit_axis("Accuracy", domain=[0.3, 1]),
        yaxis2=value_axis("Count", domain=[0, 0.2], showgrid=False),
        showlegend=len(runs) > 1,
    )


def nll_curves(table: pd.DataFrame, colors: Mapping[str, str]) -> go.Figure:
    """Draw the NLL against the temperature, with each run's optimum marked."""
    traces = []
    for rows, name, look in by_run(table, colors):
        points = line(rows["temperature"], rows["nll"], name, look)
        points["marker"]["size"] = [14 if fitted else 0 for fitted in rows["is_fitted"]]
        traces.append(points | {"hovertemplate": "T = %{x:.3f}: %{y:.4f}<extra></extra>"})
    axes = {"xaxis": log_axis("Temperature", table["temperature"]), "yaxis": value_axis("NLL")}
    return figure(traces, showlegend=True, **axes)


def logit_bars(table: pd.DataFrame) -> go.Figure:
    """Draw the logits of an ``illustration``."""
    rows = table.drop_duplicates("label")
    bars = {"type": "bar", "y": rows["logit"], "marker": {"color": GREY}, "hoverinfo": "y"}
    return figure([bars], xaxis=named_axis(list(rows["label"])), yaxis=value_axis("Logit"))


def softmax_curves(table: pd.DataFrame, column: str, title: str) -> go.Figure:
    """Draw one column of an ``illustration``, with a line for each temperature."""
    labels = list(table["label"].unique())
    traces = [
        line(list(range(len(labels))), rows[column], f"T = {temperature:.3g}", nth_look(index))
        for index, (temperature, rows) in enumerate(table.groupby("temperature"))
    ]
    return figure(traces, xaxis=named_axis(labels), yaxis=unit_axis(title))


def run_curves(
    table: pd.DataFrame, x: str, y: str, titles: Mapping[str, str], colors: Mapping[str, str]
) -> go.Figure:
    """Draw one proportion against another, such as precision and recall, for each run."""
    traces = curves(table, x, y, run_styles(table["run"], colors))
    axes = {"xaxis": unit_axis(titles[x]), "yaxis": unit_axis(titles[y])}
    return figure(traces, height=400 + 20 * len(traces), showlegend=True, **axes)


def class_curves(table: pd.DataFrame) -> go.Figure:
    """Draw curves saved by training. The columns are label, then x and y under their own names."""
    _, x, y = table.columns
    traces = []
    for index, (label, rows) in enumerate(table.groupby("label", sort=False)):
        mode = "lines+markers" if len(rows) < 20 else "lines"
        traces.append(line(rows[x], rows[y], str(label), nth_look(index), mode=mode))
    return figure(traces, xaxis=unit_axis(x), yaxis=unit_axis(y))
