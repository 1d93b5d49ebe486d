"""What the formats for reading share: marked cells, and the blocks of a wide table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from pathforge_core.export.escaping import on_one_line
from pathforge_core.views.blocks.sheet import Emphasis, PrintedCell, Sheet

#: The space between two columns, in characters.
GAP = 2
#: How each format marks a value. ``%s`` stands for the value.
Marks = Mapping[Emphasis, str]


def column_blocks(sheet: Sheet, widths: Sequence[float], limit: float) -> list[Sheet]:
    """Return blocks that each begin with the rows' names, and leave out their empty rows.

    ``widths``, of the main columns, and ``limit`` are in characters. Columns under one heading stay
    together if they fit.
    """
    stubs, width = sheet.stubs, dict(zip(sheet.main_columns, widths, strict=True))
    blocks: list[list[str]] = [[]]

    def fits(names: Sequence[str]) -> bool:
        return sum(width[name] + GAP for name in (*stubs, *names)) <= limit

    for _, same in groupby(sheet.main_columns[len(stubs) :], lambda name: sheet.heading(name)[0]):
        span = list(same)
        for names in [span] if fits(span) else [[name] for name in span]:
            if blocks[-1] and not fits([*blocks[-1], *names]):
                blocks.append([])
            blocks[-1] += names
    if len(blocks) == 1:
        return [sheet]
    parts = [sheet.only([*stubs, *names]) for names in blocks]
    return [
        replace(part, frame=part.frame.dropna(subset=names, how="all"))
        for part, names in zip(parts, blocks, strict=True)
    ]


def right_aligned(sheet: Sheet) -> list[bool]:
    """Numbers are right-aligned, unless a journal's marks and footnotes make them ragged."""
    return [name in sheet.numeric and not sheet.caption for name in sheet.main_columns]


def cells_by_row(sheet: Sheet) -> Iterator[tuple[PrintedCell, ...]]:
    return zip(*map(sheet.cells, sheet.main_columns), strict=True)


def printed_rows(sheet: Sheet, escape: Callable[[str], str], marks: Marks) -> list[list[str]]:
    """Return the header and the rows, with each cell on one line."""
    headings = (", ".join(filter(None, sheet.heading(name))) for name in sheet.main_columns)
    return [
        [escape(on_one_line(heading)) for heading in headings],
        *([marked(sheet, cell, escape, marks) for cell in row] for row in cells_by_row(sheet)),
    ]


def marked(sheet: Sheet, cell: PrintedCell, escape: Callable[[str], str], marks: Marks) -> str:
    """A journal's table marks only the value, and any other table marks the whole cell."""
    mark = marks.get(cell.emphasis, "%s")
    if not sheet.caption:
        return mark % escape(on_one_line(str(cell)))
    text = mark % escape(on_one_line(cell.text))
    return str(PrintedCell(text, escape(cell.interval), "", escape(cell.footnotes)))


def head_of(sheet: Sheet) -> tuple[list[tuple[str, int, int]], list[str]]:
    """Return the two lines of a table's head. Without subheadings, the upper one is empty.

    The upper has each heading with the start and the stop of the columns that it spans. The lower
    has a text for every column.
    """
    stubs, headings = len(sheet.stubs), list(map(sheet.heading, sheet.main_columns))
    spans, lower = [], [heading for heading, _ in headings]
    if any(subheading for _, subheading in headings[stubs:]):
        lower = lower[:stubs]
        for heading, same in groupby(headings[stubs:], lambda pair: pair[0]):
            start = len(lower)
            lower += (subheading for _, subheading in same)
            spans.append((heading, start, len(lower)))
    return spans, lower
