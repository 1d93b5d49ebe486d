"""Figures about the scores of queries' first hits."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUE, GREY
from pathforge_core.figures.style import (
    Look,
    figure,
    histogram,
    line,
    reference_line,
    unit_axis,
    value_axis,
)
from pathforge_core.model.arrays import Floats

_BINS = 24


def score_histogram(right: Floats, wrong: Floats, cutoff: float, name: str) -> go.Figure:
    """Count the right and the wrong first hits by their score, and mark the cut-off."""
    distinct = np.unique([*right, *wrong])
    if len(distinct) <= 2 * _BINS and (distinct % 1 == 0).all() and np.ptp(distinct) < 4 * _BINS:
        edges = np.arange(distinct[0] - 0.5, distinct[-1] + 1)  # Such as Hamming distances.
    else:
        edges = np.histogram_bin_edges(distinct, _BINS)
    counts = {
        f"{title} (n = {len(scores):,})": np.histogram(scores, edges)[0]
        for title, scores in (("Right", right), ("Wrong", wrong))
    }
    traces = histogram(edges, counts, hovertemplate="%{x:.4g}: %{y}")
    tallest = np.histogram([*right, *wrong], edges)[0].max()
    mark = reference_line([cutoff, cutoff], [0, tallest], "Cut-off", width=2.5)
    axes = {"xaxis": value_axis(f"First hit's {name}"), "yaxis": value_axis("Queries")}
    return figure([*traces, mark], height=330, barmode="stack", bargap=0.05, **axes)


def accuracy_against_coverage(
    table: pd.DataFrame, chosen: tuple[float, float], overall: float
) -> go.Figure:
    """Draw a table of cut-offs as the first trace, and the ``chosen`` coverage and accuracy."""
    hover = "cut-off %{customdata:.4g}: coverage %{x:.1%}, accuracy %{y:.1%}<extra></extra>"
    curve = line(table["coverage"], table["accuracy"], "", Look(BLUE, "circle"), showlegend=False)
    curve |= {"customdata": table["score"], "hovertemplate": hover, "marker": {"size": 4}}
    point = line(chosen[:1], chosen[1:], "Cut-off", Look(GREY, "diamond"), mode="markers")
    point["marker"]["size"] = 13
    point |= {"hoverinfo": "skip", "hovertemplate": None}
    return figure(
        [curve, point, reference_line([0, 1], [overall] * 2, "No cut-off")],
        height=330,
        xaxis=unit_axis("Coverage", tickformat=".0%"),
        yaxis=value_axis("Accuracy of the first hit", tickformat=".0%"),
    )
