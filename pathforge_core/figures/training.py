"""Figures of training: by epoch, by trial, by parameter, and a model's own validation curves."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUE, GREY, ORANGE
from pathforge_core.figures.style import (
    Look,
    Trace,
    by_run,
    escape_all,
    figure,
    line,
    log_axis,
    named_axis,
    nth_look,
    value_axis,
)
from pathforge_core.model.text import natural_key

_HEIGHT = 300
#: A parameter whose largest value is this many times its smallest gets a logarithmic axis.
_LOG_SPAN = 20


def epoch_curves(table: pd.DataFrame, title: str, colors: Mapping[str, str]) -> go.Figure:
    """Draw ``by_epoch``, with a ring around each kept epoch."""
    runs = by_run(table, colors)
    traces = [line(rows["epoch"], rows["value"], name, look) for rows, name, look in runs]
    kept = table[table["kept"]]
    ring = {"symbol": "circle-open", "size": 17, "color": GREY, "line": {"width": 2}}
    traces.append(_points(kept["epoch"], kept["value"], "Kept epoch") | {"marker": ring})
    x_axis = value_axis("Epoch", dtick=1 if table["epoch"].nunique() <= 15 else None)
    height = _HEIGHT + 14 * len(traces)
    return figure(traces, height=height, xaxis=x_axis, yaxis=value_axis(title), showlegend=True)


def trial_history(table: pd.DataFrame, title: str) -> go.Figure:
    """Draw ``by_trial``. Trials without a result are crosses, on a line of their own."""
    best = line(table["trial"], table["best"], "Best so far", Look(ORANGE, "circle"), mode="lines")
    best["line"] |= {"shape": "hv"}
    missing = table[table["value"].isna()]
    crosses = _points(missing["trial"], [0] * len(missing), "No result", missing["status"]) | {
        "yaxis": "y2",
        "showlegend": False,
        "marker": {"symbol": "x", "color": GREY},
        "hovertemplate": "%{x}: %{text}<extra></extra>",
    }
    lane = {"domain": [0, 0.08], "tickvals": [0], "ticktext": ["No result"], "zeroline": False}
    return figure(
        [best, _points(table["trial"], table["value"], "Trial", table["name"]), crosses],
        height=_HEIGHT,
        xaxis=value_axis("Trial", zeroline=False, anchor="y2" if len(missing) else "y"),
        yaxis=value_axis(title, domain=[0.14 if len(missing) else 0, 1]),
        yaxis2=lane | {"visible": bool(len(missing)), "automargin": True},
        showlegend=True,
    )


def parameter_scatter(table: pd.DataFrame, setting: str, title: str) -> go.Figure:
    """Draw one table of ``by_parameter``."""
    values = table["setting"]
    if values.dtype.kind not in "iuf":
        names = sorted(set(values), key=natural_key)
        values, x_axis = values.map(names.index), named_axis(names, setting)
    elif 0 < _LOG_SPAN * values.min() < values.max():
        x_axis = log_axis(setting, values)
    else:
        x_axis = value_axis(setting, tickvals=values.unique() if values.nunique() <= 6 else None)
    points = _points(values, table["value"], "", table["name"])
    return figure([points], height=250, xaxis=x_axis, yaxis=value_axis(title), showlegend=False)


def curves_over_time(table: pd.DataFrame, title: str, *, steps: bool) -> go.Figure:
    """Draw the columns curve, time and value, on a scale from 0 to 1."""
    traces = []
    for index, (name, rows) in enumerate(table.groupby("curve", sort=False)):
        traces.append(line(rows["time"], rows["value"], str(name), nth_look(index)))
        if steps:
            traces[-1] |= {"mode": "lines", "line": traces[-1]["line"] | {"shape": "hv"}}
    axes = {"xaxis": value_axis("Time"), "yaxis": value_axis(title, range=[0, 1.02])}
    return figure(traces, height=_HEIGHT + 30, showlegend=True, **axes)


def _points(x: Sequence[float], y: Sequence[float], name: str, texts: Sequence[str] = ()) -> Trace:
    hover = "%{text}: %{y:.3f}" if len(texts) else "%{x:.4g}: %{y:.3f}"
    return line(x, y, name, Look(BLUE, "circle"), mode="markers") | {
        "text": escape_all(texts),
        "hovertemplate": f"{hover}<extra></extra>",
    }
