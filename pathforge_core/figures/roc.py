"""ROC curves, and the figures of a binary classifier's risks."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.style import (
    Trace,
    band,
    by_run,
    curves,
    error_bars,
    figure,
    line,
    reference_line,
    run_styles,
    unit_axis,
    value_axis,
)


def roc_curves(
    table: pd.DataFrame,
    colors: Mapping[str, str] | None = None,
    *,
    bands: pd.DataFrame | None = None,
    marks: pd.DataFrame | None = None,
) -> go.Figure:
    """Draw the columns run, name, fpr and recall, and the diagonal of chance.

    ``bands`` has the columns run, fpr, low and high. ``marks`` has run, fpr and recall.
    """
    styles, traces = run_styles(table["run"], colors), [reference_line([0, 1], [0, 1])]
    for run, rows in bands.groupby("run", sort=False) if bands is not None else ():
        traces += band(rows["fpr"], rows["low"], rows["high"], styles[run].color)
    traces += curves(table, "fpr", "recall", styles)
    for run, rows in marks.groupby("run", sort=False) if marks is not None else ():
        point = line(rows["fpr"], rows["recall"], "", styles[run], mode="markers", showlegend=False)
        point["marker"] |= {"size": 12, "line": {"width": 1.5, "color": "white"}}
        traces.append(point)
    return _square(traces, "1 − specificity", "Sensitivity", len(styles))


def risk_calibration(table: pd.DataFrame, colors: Mapping[str, str], title: str) -> go.Figure:
    """Draw the columns run, name, predicted, observed, low and high."""
    runs, traces = by_run(table, colors), [reference_line([0, 1], [0, 1])]
    for rows, name, look in runs:
        bars = error_bars(rows, "observed", look.color, type="data", thickness=1)
        points = line(rows["predicted"], rows["observed"], name, look, error_y=bars)
        traces.append(points | {"hovertemplate": "%{x:.3f}, %{y:.3f}<extra></extra>"})
    return _square(traces, f"Predicted risk of {title}", "Observed proportion", len(runs))


def decision_curves(table: pd.DataFrame, colors: Mapping[str, str]) -> go.Figure:
    """Draw the columns run, name, threshold, net_benefit, and the first run's treat_all."""
    styles, first = run_styles(table["run"], colors), table[table["run"] == table["run"].iloc[0]]
    traces = [
        reference_line(first["threshold"], first["treat_all"], "Treat all", dash="dash"),
        reference_line([0, 1], [0, 0], "Treat none"),
        *curves(table, "threshold", "net_benefit", styles),
    ]
    top = max(table["net_benefit"].max(), first["treat_all"].max(), 0.01)
    return figure(
        traces,
        height=400 + 20 * len(styles),
        xaxis=value_axis("Threshold probability", range=[0, 1]),
        yaxis=value_axis("Net benefit", range=[-0.25 * top, 1.08 * top], zeroline=False),
        showlegend=True,
    )


def _square(traces: list[Trace], x_title: str, y_title: str, names: int) -> go.Figure:
    axis = {"dtick": 0.2, "zeroline": False, "constrain": "domain"}
    return figure(
        traces,
        height=370 + 15 * names,
        xaxis=unit_axis(x_title, constraintoward="left", **axis),
        yaxis=unit_axis(y_title, scaleanchor="x", constraintoward="top", **axis),
        showlegend=True,
    )
