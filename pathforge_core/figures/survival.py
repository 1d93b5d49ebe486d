"""Kaplan-Meier curves, with the numbers at risk below them."""

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUE, ORANGE, PINK
from pathforge_core.figures.style import (
    Look,
    Trace,
    band,
    figure,
    line,
    named_axis,
    thinned,
    value_axis,
)

_LINES = {
    "Low risk": (BLUE, "solid"),
    "Medium risk": (PINK, "dot"),
    "High risk": (ORANGE, "dash"),
}


def kaplan_meier_curves(curves: pd.DataFrame, at_risk: pd.DataFrame, time_title: str) -> go.Figure:
    """Draw the ``curves`` and the table ``at_risk`` of some ``RiskGroups``."""
    groups, traces = list(curves["group"].unique()), list[Trace]()
    for group, whole in curves.groupby("group", sort=False):
        rows, marks = thinned(whole), thinned(whole[whole["censored"]])
        color, dash = _LINES[str(group)]
        curve = line(
            rows["time"], rows["survival"], str(group), Look(color, "circle"), mode="lines"
        )
        curve["line"] |= {"shape": "hv", "dash": dash}
        censored = line(marks["time"], marks["survival"], "", Look(color, "line-ns-open"))
        traces += [
            *band(rows["time"], rows["low"], rows["high"], color, shape="hv"),
            curve,
            censored | {"mode": "markers", "showlegend": False, "hoverinfo": "skip"},
        ]
    counts = {
        "type": "scatter",
        "mode": "text",
        "x": at_risk["time"],
        "y": at_risk["group"].map(groups.index),
        "text": at_risk["at_risk"].map("{:,}".format),
        "yaxis": "y2",
        "cliponaxis": False,
        "showlegend": False,
        "hoverinfo": "skip",
    }
    longest, ticks = curves["time"].max(), at_risk["time"].unique()
    time_axis = {"tickvals": ticks, "range": [-0.05 * longest, 1.03 * longest], "zeroline": False}
    rows_height = 0.05 * len(groups)
    caption = {"text": "Number at risk", "xref": "paper", "yref": "paper", "showarrow": False}
    return figure(
        [*traces, counts],
        height=450,
        xaxis=value_axis(time_title, **time_axis),
        yaxis=value_axis("Survival probability", range=[0, 1.02], domain=[rows_height + 0.2, 1]),
        yaxis2=named_axis([name.removesuffix(" risk") for name in groups], downward=True)
        | {"domain": [0, rows_height], "anchor": "x", "showline": False, "ticks": ""},
        annotations=[caption | {"x": 0, "y": rows_height, "yanchor": "bottom", "xanchor": "left"}],
    )
