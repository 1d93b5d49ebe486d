"""Laying out a ``Table`` as a ``Grid``, in the order and the length that the URL asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from pathforge_core.figures.scale import Scale
from pathforge_core.model.text import natural_key
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.grid import Cell, Grid, Line, Mark
from pathforge_core.views.blocks.sheet import Emphasis, Sheet
from pathforge_core.views.blocks.view import Plot, Table, sentences

#: Only a download has more rows.
MOST_ROWS = 2000
_GROWTH = 5


def in_linked_order(table: Table, choices: Choices) -> Sheet:
    """Sort as ``order=<table>:[-]<column>`` says. The index keeps each row's first position."""
    sheet, (column, is_falling) = table.sheet, _order(table, choices)
    positions = pd.RangeIndex(len(sheet.frame))
    frame = sheet.frame.set_axis(positions)
    if column:
        cells = frame[column].dropna().loc[lambda values: values.ne("")]  # Blanks come last.
        keys = cells if column in sheet.numeric else cells.map(lambda x: natural_key(str(x)))
        order = sorted(keys.index, key=keys.to_dict().__getitem__, reverse=is_falling)
        frame = frame.loc[[*order, *positions.difference(keys.index)]]
        if sheet.group and sheet.group != column:
            groups = pd.Index(sheet.frame[sheet.group].unique())
            frame = frame.sort_values(sheet.group, key=groups.get_indexer, kind="stable")
    signs = {name: pd.Series(sign, positions)[frame.index] for name, sign in sheet.best.items()}
    return replace(sheet, frame=frame, best=signs)


def grid_of(table: Table, choices: Choices, rows: int = 0) -> Grid:
    """Lay out the first ``rows`` rows. By default, the URL or else the table sets the number."""
    whole = in_linked_order(table, choices)
    name, _, digits = choices.text("more").rpartition(":")
    linked = int(digits) if name == table.name and digits.isdecimal() and len(digits) < 9 else 0
    size = min(rows or linked or table.rows, MOST_ROWS)
    sheet = whole.head(size)
    columns = [
        column
        for name in sheet.main_columns
        if name not in table.style.hidden
        for column in _columns(table, choices, sheet, name, whole.emphasis_of(name))
    ]
    head, *body = zip(*columns, strict=True)
    lines, foot = list(_lines(table, sheet, body)), _foot(table, len(body))
    ticks: Literal["run", "row"] = "row" if table.style.row_ids else "run"
    return Grid(table.name, head, lines, foot, table.style.ticked, ticks)


def _order(table: Table, choices: Choices) -> tuple[str, bool]:
    name, _, column = (given := choices.text("order")).partition(":")
    for sign in ("", "-"):
        if (
            name == table.name
            and column.startswith(sign)
            and column[len(sign) :] in table.sheet.frame
        ):
            return column[len(sign) :], bool(sign)
    choices.reject("order", [given] if name == table.name else [])
    return "", False


def _columns(
    table: Table, choices: Choices, sheet: Sheet, name: str, emphases: Sequence[Emphasis]
) -> Iterator[list[Cell]]:
    """Yield the columns of cells that one column of the sheet becomes, each under its heading."""
    layout = table.style
    if name in layout.bars:
        yield [_heading(table, choices, name, ""), *_bars(table, sheet, name)]
        return
    style = layout.styles.get(name, "")
    if name in sheet.numeric:
        style = f"number {style}"
    texts = sheet.written(name)
    if sheet.frame[name].dtype.kind == "b":
        texts = ["✓" if flag else "" for flag in sheet.frame[name].fillna(False)]
    cells = (
        Cell(text, style=f"{style} {emphasis}" if emphasis else style)
        for text, emphasis in zip(texts, emphases, strict=False)
    )
    yield [_heading(table, choices, name, style), *cells]
    plot = layout.plot if layout.plot and name == layout.plot.column else None
    if plot:
        yield _plotted(plot, sheet, table.sheet)
    if name in sheet.intervals:
        style = "quiet wide" if plot else "quiet"
        yield [Cell(text, style=style) for text in ("95% CI", *sheet.brackets(name))]


def _heading(table: Table, choices: Choices, name: str, style: str) -> Cell:
    """A click on a heading sorts by its column, and a second click reverses the order."""
    sorted_by, is_falling = _order(table, choices)
    heading, subheading = table.sheet.heading(name)
    if name == sorted_by:
        arrow, falls_next = "↓" if is_falling else "↑", not is_falling
    else:
        arrow, falls_next = "", name in table.sheet.numeric and name.partition(" ")[0] != "rank"
    order = f"{table.name}:{'-' if falls_next else ''}{name}"
    return Cell(heading, sentences(subheading, arrow), style, link={"order": order})


def _bars(table: Table, sheet: Sheet, name: str) -> Iterator[Cell]:
    numbers = sheet.frame[[name, *sheet.intervals.get(name, ())]].to_numpy(float).tolist()
    rows = zip(sheet.frame.index, sheet.cells(name), numbers, strict=True)
    for position, cell, (value, *interval) in rows:
        link = table.on_bar_click(position, name) if table.on_bar_click else None
        scale = table.style.bars[name]
        mark = Mark.on(scale, value, interval, style="bar") if scale and link else None
        text, style = cell.text + cell.footnotes, f"figure {cell.emphasis}"
        yield Cell(text, cell.interval, style, link=link, mark=mark)


def _plotted(plot: Plot, shown: Sheet, whole: Sheet) -> list[Cell]:
    value, bounds = plot.column, shown.intervals.get(plot.column, ())
    groups = whole.frame[whole.group] if whole.group else pd.Series("", whole.frame.index)
    firsts = whole.frame[value].groupby(groups.to_numpy()).transform("first").to_numpy()
    guides = firsts[shown.frame.index] if plot.guide is None else [plot.guide] * len(shown.frame)
    scale = Scale.around([*shown.frame[[value, *bounds]].to_numpy(float).ravel(), *guides])

    def cell(row: dict[Any, Any], guide: float) -> Cell:
        color, style = (
            plot.colors.get(row.get("run", ""), ""),
            "hollow" if row.get(plot.filled) is False else "",
        )
        mark = Mark.on(scale, row[value], [row[bound] for bound in bounds], guide, color, style)
        return Cell(style="plot", mark=mark)

    return [Cell(style="plot", axis=scale), *map(cell, shown.frame.to_dict("records"), guides)]


def _lines(table: Table, sheet: Sheet, body: Sequence[Sequence[Cell]]) -> Iterator[Line]:
    """Yield the rows. If the column of groups is hidden, each group gets a heading row."""
    layout, frame, last = table.style, sheet.frame, None
    for position, cells in zip(frame.index, body, strict=True):
        if sheet.group in layout.hidden and (group := frame.at[position, sheet.group]) != last:
            yield Line([Cell(last := str(group), span=len(cells))], style="heading")
        run = ""
        if layout.ticked is not None:
            run = layout.row_ids[position] if layout.row_ids else str(frame.at[position, "run"])
        yield Line(cells, table.on_click(position) if table.on_click else None, run)


def _foot(table: Table, shown: int) -> Cell | None:
    if shown == (total := len(table.sheet.frame)):
        return None
    shown_rows, more = (
        f"The first {shown:,} of {total:,} rows.",
        min(shown * _GROWTH, total, MOST_ROWS),
    )
    if more == shown:
        return Cell(aside=f"{shown_rows} Download the table for the rest.")
    offer = "Show all" if more == total else f"Show {more:,}"
    return Cell(offer, shown_rows, link={"more": f"{table.name}:{more}"})
