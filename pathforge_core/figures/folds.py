"""Each fold's or seed's value, on the row of its method."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.style import (
    all_safe,
    figure,
    guide,
    line,
    nth_look,
    row_axis,
    value_axis,
)


def fold_values(
    table: pd.DataFrame,
    rows: Sequence[str],
    columns: Sequence[str],
    title: str,
    *,
    zero: bool = False,
) -> go.Figure:
    """Draw the columns row, column, repeat and value, with a stroke at each mean."""
    table, position = table[table["row"].isin(rows)], pd.Index(rows)
    traces = [guide([0, 0], [-0.5, len(rows) - 0.5])] if zero else []
    for turn, column in enumerate(columns):
        own, look = table[table["column"] == column], nth_look(turn)
        shift = 0.7 * ((turn + 0.5) / len(columns) - 0.5)
        means = own.groupby("row")["value"].mean()
        points = line(own["value"], position.get_indexer(own["row"]) + shift, column, look)
        points |= {"mode": "markers", "opacity": 0.75, "text": all_safe(own["repeat"])}
        points["hovertemplate"] = "%{text}: %{x:.3f}<extra>%{fullData.name}</extra>"
        strokes = line(means, position.get_indexer(means.index) + shift, column, look)
        strokes |= {"mode": "markers", "showlegend": False, "hovertemplate": "mean: %{x:.3f}"}
        strokes["marker"] = {
            "symbol": "line-ns-open",
            "size": 16,
            "color": look.color,
            "line": {"width": 2},
        }
        traces += [each | {"legendgroup": str(turn)} for each in (points, strokes)]
    return figure(
        traces,
        height=110 + (20 + 14 * len(columns)) * len(rows),
        xaxis=value_axis(title, zeroline=False),
        yaxis=row_axis(rows),
        showlegend=len(columns) > 1,
    )
