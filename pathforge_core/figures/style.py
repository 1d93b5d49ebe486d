"""What all figures share: trace styles, escaped text, axes and the layout."""

import html
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUE, GREY, ORANGE, PALETTE, band_color
from pathforge_core.model.arrays import Floats
from pathforge_core.model.characters import replace_forbidden

Trace = dict[str, Any]

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot", "2px,6px", "14px,3px")
_TICK_LENGTH = 100
_TICK_LINE = 22
LEGEND_LINE = 44
_WIDTHS = (360, 500, 700, 900)


class Look(NamedTuple):
    """A trace's colour and marker symbol. The symbol serves print and colour-blind readers."""

    color: str
    symbol: str


def run_styles(run_ids: Iterable[str], colors: Mapping[str, str] | None) -> dict[str, Look]:
    """Give each run its colour from ``colors``, or grey. If that is None, use the palette."""
    if colors is None:
        return {run: nth_look(index) for index, run in enumerate(dict.fromkeys(run_ids))}
    symbols = dict(zip(PALETTE, _SYMBOLS, strict=True))
    run_colors = {run: colors.get(run, GREY) for run in run_ids}
    return {run: Look(color, symbols.get(color, "circle")) for run, color in run_colors.items()}


def by_run(
    table: pd.DataFrame, colors: Mapping[str, str] | None
) -> list[tuple[pd.DataFrame, str, Look]]:
    """Return each run's rows, name and style."""
    styles, runs = run_styles(table["run"], colors), table.groupby("run", sort=False)
    return [(rows, rows["name"].iloc[0], styles[run]) for run, rows in runs]


def nth_look(index: int) -> Look:
    """Return the palette's nth style. Once the colours run out, they repeat with other symbols."""
    rounds, place = divmod(index, len(PALETTE))
    return Look(PALETTE[place], _SYMBOLS[(place + rounds) % len(_SYMBOLS)])


def escape(text: object) -> str:
    """Keep Plotly from reading users' text as markup, or as a placeholder in a template."""
    return html.escape(replace_forbidden(str(text)), quote=False).replace("%{", "%&#123;")


def escape_all(texts: Iterable[object]) -> list[str]:
    return [escape(text) for text in texts]


def named_axis(names: Sequence[str], title: str = "", *, downward: bool = False) -> Trace:
    """Make an axis with ``names`` at 0, 1, 2, ..., so that ``001`` is never taken for a number."""
    ends = [-0.5, len(names) - 0.5]
    return {
        "title": {"text": escape(title), "standoff": 6},
        "tickvals": list(range(len(names))),
        "ticktext": escape_all(_shortened(names)),
        "tickfont": {"size": 12 if len(names) <= 30 else 10},
        "range": ends[::-1] if downward else ends,
        "autotickangles": [0, -40, -90],
        "ticklabeloverflow": "allow",
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
    }


def row_axis(names: Sequence[str]) -> Trace:
    """Make an axis whose rows have room for two lines, and break long names."""
    ticks = [wrapped(name, _TICK_LINE) for name in _shortened(names)]
    return named_axis(names, downward=True) | {"ticktext": ticks}


def wrapped(name: str, longest: int) -> str:
    """Escape a name, and break it near its middle if it is too long for a phone."""
    breaks = [match.end() for match in re.finditer(r" · | (?=\()", name)]
    if len(name) <= longest or not (
        breaks := breaks or [m.end() for m in re.finditer("[ _]", name)]
    ):
        return escape(name)
    at = min(breaks, key=lambda at: abs(2 * at - len(name)))
    return "<br>".join(escape_all([name[:at].rstrip(), name[at:]]))


def log_axis(title: str, values: Iterable[float]) -> Trace:
    """Make a log axis with ticks at 1, 2 and 5, or over a wide span at powers of ten only."""
    powers = [math.log10(value) for value in values if value > 0] or [0]
    decades = range(math.floor(min(powers)), math.ceil(max(powers)) + 1)
    span = max(powers) - min(powers)
    steps = (1,) if span > 3 else (1, 2, 5) if span > 0.7 else range(1, 10)
    ticks = [step * 10.0**decade for decade in decades for step in steps]
    return value_axis(title, type="log", tickvals=ticks, ticktext=[f"{x:,.10g}" for x in ticks])


def least_width(chart: go.Figure) -> int:
    """Return the narrowest of a few widths, in pixels, at which a figure can be read."""
    x_ticks, y_ticks = chart.layout.xaxis.ticktext or (), chart.layout.yaxis.ticktext or ()
    longest = max((len(line) for tick in y_ticks for line in tick.split("<br>")), default=0)
    plot_width = max(12 * len(x_ticks) + 80, 140)
    for trace in chart.data:
        if trace.type == "heatmap" and trace.texttemplate:
            characters = max(
                (len(x) for row in trace.text for text in row for x in text.split("<br>")),
                default=0,
            )
            cell_width = 0.5 * trace.textfont.size * characters + 4
            plot_width = max(plot_width, len(x_ticks) * cell_width + 20)
    needed = max(5.5 * longest + plot_width + 30, (chart.layout.meta or {}).get("least_width", 0))
    return next((width for width in _WIDTHS if width >= needed), _WIDTHS[-1])


def _shortened(names: Sequence[str]) -> list[str]:
    return [name if len(name) <= _TICK_LENGTH else f"{name[: _TICK_LENGTH - 1]}…" for name in names]


def value_axis(title: str, **settings: Any) -> Trace:
    return {"title": {"text": escape(title)}, "automargin": True, "showgrid": True, **settings}


def unit_axis(title: str, **settings: Any) -> Trace:
    """Make an axis from 0 to 1, with room for the markers at its ends."""
    return value_axis(title, range=[-0.02, 1.02], **settings)


def line(x: Any, y: Any, name: str, style: Look, **settings: Any) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": x,
        "y": y,
        "name": wrapped(name, LEGEND_LINE),
        "line": {"color": style.color},
        "marker": {"color": style.color, "symbol": style.symbol, "size": 7},
        "hovertemplate": "%{x}: %{y:.3f}<extra>%{fullData.name}</extra>",
        **settings,
    }


def curves(table: pd.DataFrame, x: str, y: str, styles: Mapping[str, Look]) -> list[Trace]:
    """Make a line for each run. Dashes tell them apart in print and for colour-blind readers."""
    runs = table.dropna(subset=[x, y]).groupby("run", sort=False)
    hover = "%{x:.3f}, %{y:.3f}<extra>%{fullData.name}</extra>"
    return [
        line(rows[x], rows[y], rows["name"].iloc[0], styles[run], mode="lines", hovertemplate=hover)
        | {"line": {"color": styles[run].color, "dash": dash}}
        for (run, rows), dash in zip(runs, cycle(_DASHES))
    ]


def band(x: Any, low: Any, high: Any, color: str, shape: str = "linear") -> list[Trace]:
    """Make the two traces of a translucent confidence band."""
    edge = {"type": "scatter", "mode": "lines", "x": x, "line": {"width": 0, "shape": shape}}
    edge |= {"showlegend": False, "hoverinfo": "skip"}
    fill = {"fill": "tonexty", "fillcolor": band_color(color)}
    return [edge | {"y": low}, edge | {"y": high} | fill]


def error_bars(rows: pd.DataFrame, column: str, color: str, **settings: Any) -> Trace:
    """Make the bars from a column's values to those of the columns low and high."""
    above, below = rows["high"] - rows[column], rows[column] - rows["low"]
    return {"array": above, "arrayminus": below, "color": color, "width": 0, **settings}


def histogram(edges: Floats, heights: Mapping[str, Any], **settings: Any) -> list[Trace]:
    """Make the bars of one or two named groups. The second is hatched."""
    bars = {"type": "bar", "x": (edges[:-1] + edges[1:]) / 2, **settings}
    markers = {"color": BLUE, "pattern": hatching("")}, {"color": ORANGE, "pattern": hatching("/")}
    return [
        bars | {"y": heights[name], "name": escape(name), "marker": marker}
        for name, marker in zip(heights, markers, strict=False)
    ]


def thinned(rows: pd.DataFrame, most: int = 600) -> pd.DataFrame:
    """Keep evenly spaced rows, with the first and the last, where there are too many to draw."""
    return rows.iloc[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def hatching(shape: str) -> Trace:
    return {"shape": shape, "fillmode": "overlay", "solidity": 0.2}


def reference_line(x: Sequence[float], y: Sequence[float], name: str = "", **style: Any) -> Trace:
    """Make a reference line. It is in the legend if it has a name."""
    return {
        "type": "scatter",
        "mode": "lines",
        "x": list(x),
        "y": list(y),
        "name": escape(name),
        "showlegend": bool(name),
        "hoverinfo": "skip",
        "line": {"color": GREY, "dash": "dot", "width": 1.5, **style},
    }


def figure(traces: Sequence[Trace], **layout: Any) -> go.Figure:
    frame = {
        "height": 380,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1.01,
            "yanchor": "bottom",
            "traceorder": "normal",
        },
        "hoverlabel": {"namelength": -1},
    }
    return go.Figure(list(traces), frame | layout)
