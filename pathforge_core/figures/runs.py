"""Figures with a line or a row for each run."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.style import by_run, figure, line, value_axis


def metric_curves(
    table: pd.DataFrame, *, title: str = "", colors: Mapping[str, str] | None = None
) -> go.Figure:
    """Draw ``Project.curves()``: a metric against k, with a line for each run.

    Parameters
    ----------
    table
        One row for each run and k, with the columns run, name, k and value.
    title
        The title of the value axis.
    colors
        A colour for each run id. By default, those of the palette in turn.
    """
    traces = [
        line(rows["k"], rows["value"], name, look) for rows, name, look in by_run(table, colors)
    ]
    return figure(
        traces,
        height=360 + 12 * len(traces),
        xaxis=value_axis("k", dtick=1 if len(set(table["k"])) <= 20 else None),
        yaxis=value_axis(title),
        showlegend=True,
    )
