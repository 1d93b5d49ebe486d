"""Figures with a line or a row for each run."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.style import figure, line, looks, value_axis


def metric_curves(
    table: pd.DataFrame, *, title: str = "", colors: Mapping[str, str] | None = None
) -> go.Figure:
    """Draw ``Project.curves()``: a metric against k. ``title`` names the value axis.

    ``colors`` gives run ids their colours.
    """
    look = looks(table["run"], colors)
    traces = [
        line(rows["k"], rows["value"], rows["name"].iloc[0], look[run])
        for run, rows in table.groupby("run", sort=False)
    ]
    return figure(
        traces,
        height=360 + 12 * len(traces),
        xaxis=value_axis("k", dtick=1 if len(set(table["k"])) <= 20 else None),
        yaxis=value_axis(title),
        showlegend=True,
    )
