"""Predicted against true values, and the residuals."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.style import (
    Trace,
    by_run,
    figure,
    line,
    reference_line,
    thinned,
    value_axis,
)

MOST_POINTS = 2000


def predicted_against_true(table: pd.DataFrame, colors: Mapping[str, str]) -> go.Figure:
    """Draw the columns label and predicted of some runs, with the line of equality."""
    values = table[["label", "predicted"]].to_numpy()
    ends = [values.min(), values.max()]
    traces = [reference_line(ends, ends), *_points(table, "label", "predicted", colors)]
    return figure(traces, xaxis=value_axis("True value"), yaxis=value_axis("Predicted value"))


def residual_plot(table: pd.DataFrame, colors: Mapping[str, str]) -> go.Figure:
    ends = [table["predicted"].min(), table["predicted"].max()]
    traces = [reference_line(ends, [0, 0]), *_points(table, "predicted", "error", colors)]
    residual_axis = value_axis("Predicted minus true", zeroline=False)
    return figure(traces, xaxis=value_axis("Predicted value"), yaxis=residual_axis)


def _points(table: pd.DataFrame, x: str, y: str, colors: Mapping[str, str]) -> list[Trace]:
    runs, traces = by_run(table, colors), []
    for whole, name, look in runs:
        rows = thinned(whole.sort_values("error"), MOST_POINTS)
        points = line(rows[x], rows[y], name, look, mode="markers")
        points["marker"] |= {"size": 5, "opacity": 0.6}
        hover = "%{x:.4g}, %{y:.4g}<extra></extra>"
        traces.append(points | {"showlegend": len(runs) > 1, "hovertemplate": hover})
    return traces
