"""Queries beside their hits, as pictures."""

import math
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.style import escape, figure

#: The figure is laid out in pixels, for the width of a journal's page.
_WIDTH = 920
#: With more rows than this, two examples stand side by side.
_MOST_TALL = 6
_LINE, _GAP = 14, 10
#: The usual width of a character.
_CHARACTER, _BOLD_CHARACTER = 6.2, 6.8


def hit_pictures(table: pd.DataFrame, pictures: Mapping[int, str]) -> go.Figure:
    """Draw each example's query, and beside it a row of hits for each method.

    ``table`` has a row for each picture. Columns: example (from 1), method (blank for the query),
    rank (0 for the query), label, score and right. ``pictures`` has data URLs, by its index.
    """
    methods = list(dict.fromkeys(table.loc[table["rank"] > 0, "method"]))
    examples, places = table["example"].max(), max(table["rank"].max(), 3) + 1
    across = 1 if examples * len(methods) <= _MOST_TALL else 2
    block = _WIDTH / across
    step = (block - 2 * _GAP) / places
    headings = {
        name: textwrap.wrap(name, int((block - step) / _BOLD_CHARACTER)) for name in methods
    }
    side, top = step - _GAP / across, _LINE * max(map(len, headings.values()), default=1) + 2
    row_height = top + step + _LINE * (2 + across)
    block_height = max(len(methods), 1) * row_height + _GAP
    images, texts = [], list[dict[str, Any]]()
    for index, row in zip(table.index, table.to_dict("records"), strict=True):
        down, right = divmod(row["example"] - 1, across)
        x = right * block + row["rank"] * step + (_GAP if row["rank"] else 0)
        y = down * block_height + (methods.index(row["method"]) * row_height if row["rank"] else 0)
        if row["rank"] < 2:
            lines = headings[row["method"]] if row["rank"] else [f"Query {row['example']}"]
            texts.append(_text(f"<b>{'<br>'.join(map(escape, lines))}</b>", x, y))
        if index in pictures:
            place = {"x": x, "y": y + top, "sizex": side, "sizey": side}
            images.append({"source": pictures[index], "xref": "x", "yref": "y", **place})
        texts.append(
            _text("<br>".join(_caption(row, int(step / _CHARACTER), across)), x, y + top + side + 1)
        )
    height = math.ceil(math.ceil(examples / across) * block_height)
    hidden = {"visible": False, "fixedrange": True}
    return figure(
        [],
        height=height,
        images=images,
        annotations=texts,
        margin=dict.fromkeys("lrtb", 0),
        xaxis={"range": [-1, _WIDTH], **hidden},
        yaxis={"range": [height, 0], **hidden},
        meta={"least_width": _WIDTH},
    )


def _caption(row: Mapping[Any, Any], width: int, label_lines: int) -> Iterator[str]:
    """Write a hit's rank and score, in bold if it is wrong, and beneath them its label."""
    if row["rank"]:
        score = "" if math.isnan(row["score"]) else f"{row['score']:.3g}"
        yield f"{row['rank']} ✓ {score}" if row["right"] else f"<b>{row['rank']} ✗ {score}</b>"
    label = textwrap.wrap(row["label"], width, max_lines=label_lines, placeholder="…")
    yield from map(escape, label)


def _text(markup: str, x: float, y: float) -> dict[str, Any]:
    anchors = {"xanchor": "left", "yanchor": "top", "align": "left", "borderpad": 0}
    return {"text": markup, "x": x, "y": y, "showarrow": False, **anchors}
