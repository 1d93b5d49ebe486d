"""Counts over time. Nothing is drawn across a time in which nothing was sampled."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from pathforge_core.figures.colors import GREY
from pathforge_core.figures.style import (
    LEGEND_LINE,
    Look,
    Trace,
    error_bars,
    figure,
    line,
    value_axis,
    wrapped,
)

_LONE_BAR_MS = 20 * 60_000
_HOUR = np.timedelta64(1, "h")
#: Each reuse of a colour takes the next of these dash patterns.
_DASHES = ("solid", "dash", "dot", "dashdot")


def time_series(table: pd.DataFrame, styles: Mapping[str, Look], title: str) -> go.Figure:
    """Draw the columns label, time, value, low and high: with one trace for each label."""
    traces = []
    uses = Counter[str]()
    for label, style in styles.items():
        subset = table[table["label"] == label]
        trace = line(
            subset["time"], subset["value"], label, style, customdata=subset[["low", "high"]]
        )
        trace["marker"]["size"], trace["line"]["width"] = 6, 1.5
        trace["line"]["dash"] = _DASHES[uses[style.color] % len(_DASHES)]
        uses[style.color] += 1
        trace["error_y"] = error_bars(subset, "value", style.color, thickness=1)
        trace["hovertemplate"] = (
            "%{x}: %{y:.3g} [%{customdata[0]:.3g}, %{customdata[1]:.3g}]"
            "<extra>%{fullData.name}</extra>"
        )
        traces.append(trace)
    axes = {
        "xaxis": _time_axis(table["time"].to_numpy()),
        "yaxis": value_axis(title, rangemode="tozero"),
    }
    # On a phone, the legend takes a line for each label.
    height = min(370 + 20 * max(len(styles) - 6, 0), 560)
    return figure(traces, height=height, showlegend=True, **axes)


def composition(
    starts: Sequence[np.datetime64], shares: pd.DataFrame, styles: Mapping[str, Look]
) -> go.Figure:
    """Stack the columns of ``shares``. A column without a style is grey."""
    traces = [
        {
            "type": "bar",
            "x": starts,
            "y": shares[label],
            "width": None if len(starts) > 1 else _LONE_BAR_MS,
            "name": wrapped(label, LEGEND_LINE),
            "marker": {
                "color": styles[label].color if label in styles else GREY,
                "line": {"width": 0},
            },
            "hovertemplate": "%{x}: %{y:.1%}<extra>%{fullData.name}</extra>",
        }
        for label in shares
    ]
    axis = value_axis("Proportion of particles", tickformat=".0%", range=[0, 1])
    return figure(
        traces, height=400, barmode="stack", bargap=0, xaxis=_time_axis(starts), yaxis=axis
    )


def _time_axis(times: ArrayLike) -> Trace:
    """Make a date axis. A single time gets an hour on each side, not a millisecond."""
    first, *others = np.unique(times)
    span = {} if others else {"range": [str(first - _HOUR), str(first + _HOUR)]}
    return {"type": "date", "title": {"text": "UTC"}, "automargin": True, **span}
