"""Tables of coloured cells: confusion, settings against settings, labels against runs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathforge_core.figures.colors import BLUES, DIVERGING, ORANGE
from pathforge_core.figures.style import (
    Trace,
    escape,
    escape_all,
    figure,
    named_axis,
)
from pathforge_core.model.text import natural_key

#: Text in the cells makes a larger matrix three times as slow to draw.
_NUMBERED_UP_TO = 20
#: Up to this many rows have room for each cell's count beneath its share.
_COUNTED_UP_TO = 12


def confusion_heatmap(cells: pd.DataFrame) -> go.Figure:
    """Draw ``Run.confusion()`` with true labels as rows.

    Parameters
    ----------
    cells
        One row for each cell, with the columns label, predicted, count and value. Proportions are
        coloured on a fixed scale of 0 to 1, so that runs can be compared.

    Examples
    --------
    >>> confusion_heatmap(run.confusion()).show()
    """
    is_count = _are_counts(cells)
    rows = cells["label"].nunique()
    written = cells["value"].map("{:.0f}".format if is_count else _share)
    if has_counts_in_brackets(cells):
        written += "<br>(" + cells["count"].astype(str) + ")"
    return _heatmap(
        cells.assign(
            row=cells["label"],
            column=cells["predicted"],
            text=written.where(cells["count"] > 0, ""),
            note="n = " + cells["count"].astype(str),
            is_clickable=cells.index.isin(clickable(cells).index),
        ),
        ("True label", "Predicted label"),
        height=int(np.interp(rows, [7, 25, 50, 60], [470, 600, 690, 790])),
        zmin=0,
        zmax=None if is_count else 1,
        showscale=True,
        colorbar={"orientation": "h", "y": -0.02, "yanchor": "top", "thickness": 9, "len": 0.6},
    )


def has_counts_in_brackets(cells: pd.DataFrame) -> bool:
    """Return whether ``confusion_heatmap`` writes each cell's count beneath its share."""
    return not _are_counts(cells) and cells["label"].nunique() <= _COUNTED_UP_TO


def _are_counts(cells: pd.DataFrame) -> bool:
    return bool((cells["value"] == cells["count"]).all())


def clickable(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the cells that take clicks: all of them, or in a large matrix those with a count."""
    return cells[cells["count"] > 0] if len(cells) > _NUMBERED_UP_TO**2 else cells


def difference_heatmap(cells: pd.DataFrame) -> go.Figure:
    """Draw the difference of two confusion matrices: blue is more, orange is less."""
    extent = max(float(cells["value"].abs().max()), 1e-9)
    whole = bool((cells["value"] % 1 == 0).all())
    written = cells["value"].map(("{:+.0f}" if whole else "{:+.2f}").format)
    table = cells.assign(
        row=cells["label"],
        column=cells["predicted"],
        text=written.where(cells["value"].abs() >= 0.005, ""),
        note="",
    )
    titles = ("True label", "Predicted label")
    return _heatmap(table, titles, height=460, zmin=-extent, zmax=extent, colorscale=DIVERGING)


def setting_heatmap(grid: pd.DataFrame, rows: str, columns: str) -> go.Figure:
    """Draw a comparison's cells: the mean in each, and how many runs are behind it."""
    cells = grid.assign(
        value=grid["mean"],
        text=[f"{cell.mean:.3f} (n = {cell.n})" for cell in grid.itertuples()],
        note=grid["sd"].map("SD {:.3f}".format).where(grid["sd"].notna(), ""),
    )
    order = [sorted(set(cells[axis]), key=natural_key) for axis in ("row", "column")]
    # The lowest cell keeps some colour, so that it does not look like a missing one.
    low, high = cells["value"].min(), cells["value"].max()
    extent = {"zmin": low - max(0.3 * (high - low), 0.01), "zmax": high}
    return _heatmap(
        cells, (rows, columns), order, height=min(900, 130 + 52 * len(order[0])), **extent
    )


def label_heatmap(table: pd.DataFrame, labels: Sequence[str]) -> go.Figure:
    """Draw a ``per_label`` table with a row for each run and a column for each of ``labels``."""
    table = table[table["label"].isin(labels)]
    cells = table.assign(
        row=table["name"],
        column=table["label"],
        text=table["value"].map(_share),
        note="n = " + table["count"].astype(str),
    )
    order = [list(cells["row"].unique()), list(labels)]
    top = max(1.0, float(cells["value"].max()))
    return _heatmap(cells, ("", ""), order, height=130 + 25 * len(order[0]), zmin=0, zmax=top)


def method_heatmap(cells: pd.DataFrame, rows: Sequence[str], columns: Sequence[str]) -> go.Figure:
    """Draw the columns row, column, mean and shade. If there are many columns, they run down."""
    is_turned = len(columns) > max(_NUMBERED_UP_TO, len(rows))
    across = rows if is_turned else columns
    digits = 3 if len(across) <= _NUMBERED_UP_TO and cells["mean"].abs().max() < 10 else 2

    def written(value: float) -> str:
        if 0 < abs(value) < 0.01:
            return f"{value:.2g}"
        return f"{value:.{digits if abs(value) < 10 else 1 if abs(value) < 100 else 0}f}"

    cells = cells.assign(
        value=cells["shade"],
        shown=cells["mean"],
        text=cells["mean"].map(written),
        note="",
    )
    if is_turned:
        cells, rows = cells.rename(columns={"row": "column", "column": "row"}), columns
    height = 60 + 22 * len(rows) + (0 if len(across) < 5 else 5 * min(max(map(len, across)), 30))
    extent = {"zmin": -0.05, "zmax": 1, "showscale": False}
    return _heatmap(cells, ("", ""), (rows, across), height=height, most_numbered=26, **extent)


def outline(heatmap: go.Figure, cells: pd.DataFrame, label: str, predicted: str) -> go.Figure:
    """Mark one cell of a confusion heatmap, if it is shown."""
    rows, columns = list(cells["label"].unique()), list(cells["predicted"].unique())
    if label in rows and predicted in columns:
        x, y = columns.index(predicted), rows.index(label)
        edges = {"x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
        heatmap.add_shape(type="rect", line={"color": ORANGE, "width": 3}, **edges)
    return heatmap


def compact(heatmap: go.Figure) -> go.Figure:
    """Make a heatmap fit a third of the page."""
    labels = len(heatmap.layout.yaxis.tickvals)
    text = {"textfont_size": 9} if labels <= 10 else {"texttemplate": None}
    heatmap.update_traces(showscale=False, selector={"type": "heatmap"}, **text)
    return heatmap.update_layout(height=420, xaxis_tickfont_size=10, yaxis_tickfont_size=10)


def _heatmap(
    cells: pd.DataFrame,
    titles: tuple[str, str],
    order: Sequence[Sequence[str]] = (),
    *,
    height: int,
    most_numbered: int = _NUMBERED_UP_TO,
    **trace_settings: object,
) -> go.Figure:
    """Draw cells with the columns row, column, value, text and note.

    A hover gives the value, or the column shown if there is one.
    """
    rows, columns = order or (list(cells["row"].unique()), list(cells["column"].unique()))
    y, x = pd.Index(rows).get_indexer(cells["row"]), pd.Index(columns).get_indexer(cells["column"])
    values = np.full((len(rows), len(columns)), np.nan)
    values[y, x] = cells["value"]
    is_numbered = len(columns) <= most_numbered
    tiles: Trace = {
        "type": "heatmap",
        "z": values,
        "colorscale": BLUES,
        # Where the cells hold numbers, they need the width more than a colour bar does.
        "showscale": not is_numbered,
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "xgap": int(is_numbered),
        "ygap": int(is_numbered),
        "hoverinfo": "skip",
        **trace_settings,
    }
    if is_numbered:
        texts = np.full(values.shape, "", object)
        texts[y, x] = cells["text"]
        font = {"size": 13 if len(columns) <= 12 else 11, "color": "#000000"}
        tiles |= {"text": texts, "texttemplate": "%{text}", "textfont": font}
    # A heatmap reports no clicks, so an invisible point on each cell takes them and the hover.
    invisible = {"marker": {"opacity": 0}}
    if "is_clickable" in cells:
        cells, x, y = (each[cells["is_clickable"].to_numpy()] for each in (cells, x, y))
    where = zip(escape_all(cells["row"]), escape_all(cells["column"]), strict=True)
    notes = zip(where, cells.get("shown", cells["value"]), cells["note"], strict=True)
    points: Trace = {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "hovertext": [
            f"{a} → {b}<br>{value:.4g}<br>{escape(note)}" for (a, b), value, note in notes
        ],
        "hoverinfo": "text",
        "showlegend": False,
        "selected": invisible,
        "unselected": invisible,
        **invisible,
    }
    return figure(
        [tiles, points],
        height=height,
        xaxis=named_axis(columns, titles[1]) | {"fixedrange": True, "side": "top"},
        yaxis=named_axis(rows, titles[0], downward=True) | {"fixedrange": True},
        hovermode="closest",
        hoverdistance=-1 if len(cells) >= values.size else 12,
    )


def _share(value: float) -> str:
    return f"{value:.2f}"
