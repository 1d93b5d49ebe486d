"""What all figures share: colours, safe text and the frame."""

import html
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import plotly.graph_objects as go

Trace = dict[str, Any]

#: Okabe and Ito's colour-blind safe set, with an indigo and an olive that show on dark pages too.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8172D5", "#A39400")
BLUE, ORANGE, GREEN, GREY = PALETTE[0], PALETTE[1], PALETTE[2], "#8C8C8C"
BLUES = [[0, "#ffffff"], [0.3, "#c6dbef"], [0.58, "#7db8da"], [0.68, "#2b7bba"], [1, "#08306b"]]
DIVERGING = [[0, "#b35806"], [0.5, "#ffffff"], [1, "#08519c"]]

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down")
_TICK_LENGTH = 100


class Look(NamedTuple):
    """The symbol repeats what the colour says, for print and for those who see no difference."""

    color: str
    symbol: str


def looks(run_ids: Iterable[str]) -> dict[str, Look]:
    """Give each run the colour that its id picks, or the next free one if two pick the same."""
    slots: dict[str, int] = {}
    for run in sorted(set(run_ids)):
        own = zlib.crc32(run.encode()) % len(PALETTE)
        in_turn = ((own + step) % len(PALETTE) for step in range(len(PALETTE)))
        slots[run] = next((slot for slot in in_turn if slot not in slots.values()), own)
    return {run: nth_look(slot) for run, slot in slots.items()}


def nth_look(turn: int) -> Look:
    return Look(PALETTE[turn % len(PALETTE)], _SYMBOLS[turn % len(PALETTE)])


def safe(text: object) -> str:
    """Keep Plotly from reading users' text as markup, or as a placeholder in a template."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def all_safe(texts: Iterable[object]) -> list[str]:
    return [safe(text) for text in texts]


def named_axis(names: Sequence[str], title: str = "", *, downward: bool = False) -> Trace:
    """Make an axis with ``names`` at 0, 1, 2, ..., so that ``001`` is never taken for a number."""
    ends = [-0.5, len(names) - 0.5]
    short = (
        name if len(name) <= _TICK_LENGTH else f"{name[: _TICK_LENGTH - 1]}…" for name in names
    )
    return {
        "title": {"text": safe(title)},
        "tickvals": list(range(len(names))),
        "ticktext": all_safe(short),
        "tickfont": {"size": 12 if len(names) <= 30 else 10},
        "range": ends[::-1] if downward else ends,
        "autotickangles": [0, -40, -90],
        "ticklabeloverflow": "allow",
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
    }


def value_axis(title: str, **settings: Any) -> Trace:
    return {"title": {"text": safe(title)}, "automargin": True, "showgrid": True, **settings}


def line(x: Any, y: Any, name: str, look: Look, **settings: Any) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": x,
        "y": y,
        "name": safe(name),
        "line": {"color": look.color},
        "marker": {"color": look.color, "symbol": look.symbol, "size": 7},
        "hovertemplate": "%{x}: %{y:.3f}<extra>%{fullData.name}</extra>",
        **settings,
    }


def hatching(shape: str) -> Trace:
    return {"shape": shape, "fillmode": "overlay", "solidity": 0.2}


def guide(x: Sequence[float], y: Sequence[float], name: str = "", **style: Any) -> Trace:
    """Make a reference line. It is in the legend if it has a name."""
    return {
        "type": "scatter",
        "mode": "lines",
        "x": list(x),
        "y": list(y),
        "name": safe(name),
        "showlegend": bool(name),
        "hoverinfo": "skip",
        "line": {"color": GREY, "dash": "dot", "width": 1.5, **style},
    }


def figure(traces: Sequence[Trace], **layout: Any) -> go.Figure:
    frame = {
        "height": 380,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
    }
    return go.Figure(list(traces), frame | layout)
