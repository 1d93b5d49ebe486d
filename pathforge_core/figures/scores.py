"""Figures about the scores of queries' first hits."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUE, GREY, ORANGE
from pathforge_core.figures.style import Look, figure, hatching, line, reference_line, value_axis
from pathforge_core.model.arrays import Floats

_BINS = 24


def score_histogram(right: Floats, wrong: Floats, cutoff: float, name: str) -> go.Figure:
    """Count the right and the wrong first hits by their score, and mark the cut-off."""
    distinct = np.unique([*right, *wrong])
    if len(distinct) <= 2 * _BINS and (distinct % 1 == 0).all() and np.ptp(distinct) < 4 * _BINS:
        edges = np.arange(distinct[0] - 0.5, distinct[-1] + 1)  # Such as Hamming distances.
    else:
        edges = np.histogram_bin_edges(distinct, _BINS)
    counts = [np.histogram(scores, edges)[0] for scores in (right, wrong)]
    traces = [
        {
            "type": "bar",
            "x": (edges[:-1] + edges[1:]) / 2,
            "y": heights,
            "name": f"{title} (n = {heights.sum():,})",
            "marker": {"color": color, "pattern": hatching(pattern)},
            "hovertemplate": "%{x:.4g}: %{y}",
        }
        for heights, title, color, pattern in zip(
            counts, ("Right", "Wrong"), (BLUE, ORANGE), ("", "/"), strict=True
        )
    ]
    mark = reference_line([cutoff, cutoff], [0, sum(counts).max()], "Cut-off", width=2.5)  # type: ignore[union-attr]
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
    point |= {"marker": {"color": GREY, "symbol": "diamond", "size": 13}, "hoverinfo": "skip"}
    traces = [
        curve,
        point | {"hovertemplate": None},
        reference_line([0, 1], [overall] * 2, "No cut-off"),
    ]
    axes = {
        "xaxis": value_axis("Coverage", range=[-0.02, 1.02], tickformat=".0%"),
        "yaxis": value_axis("Accuracy of the first hit", tickformat=".0%"),
    }
    return figure(traces, height=330, **axes)
