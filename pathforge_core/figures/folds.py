"""Each fold's or seed's value, on the row of its method."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.style import (
    escape_all,
    figure,
    line,
    nth_look,
    reference_line,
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
    traces = [reference_line([0, 0], [-0.5, len(rows) - 0.5])] if zero else []
    for index, column in enumerate(columns):
        subset, style = table[table["column"] == column], nth_look(index)
        shift = 0.7 * ((index + 0.5) / len(columns) - 0.5)
        means = subset.groupby("row")["value"].mean()
        points = line(subset["value"], position.get_indexer(subset["row"]) + shift, column, style)
        points |= {"mode": "markers", "opacity": 0.75, "text": escape_all(subset["repeat"])}
        points["hovertemplate"] = "%{text}: %{x:.3f}<extra>%{fullData.name}</extra>"
        strokes = line(means, position.get_indexer(means.index) + shift, column, style)
        strokes |= {"mode": "markers", "showlegend": False, "hovertemplate": "mean: %{x:.3f}"}
        strokes["marker"] = {
            "symbol": "line-ns-open",
            "size": 16,
            "color": style.color,
            "line": {"width": 2},
        }
        traces += [each | {"legendgroup": str(index)} for each in (points, strokes)]
    return figure(
        traces,
        height=110 + (20 + 14 * len(columns)) * len(rows),
        xaxis=value_axis(title, zeroline=False),
        yaxis=row_axis(rows),
        showlegend=len(columns) > 1,
    )
