"""A sheet as LaTeX. A paper's table is divided into as many floats as it needs to fit the page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pathforge_core.export import latex
from pathforge_core.export.escaping import on_one_line
from pathforge_core.export.printing import (
    GAP,
    Marks,
    cells_by_row,
    column_blocks,
    head_of,
    marked,
    printed_rows,
    right_aligned,
)
from pathforge_core.views.blocks.sheet import Sheet

_MARKS: Marks = {"best": r"\textbf{%s}", "tied": r"\underline{%s}"}
#: The characters in a line of the class article: at its normal size, and at the smaller one.
_NORMAL_WIDTH, _SMALL_WIDTH = 64, 81
#: A longer table is set at the smaller size, to leave room for its caption.
_NORMAL_LINES = 16
#: The lines on a page at the smaller size, and how many of them a tabular's head and rules take.
_PAGE_LINES, _HEAD_LINES = 54, 6
#: The characters of a caption that take as much height as one of those lines.
_CAPTION_WIDTH = 58
_LONGEST_HEADING, _LONGEST_NAME = 9, 34
#: LaTeX can hold only so many floats before it has to place them.
_FLOATS_AT_ONCE = 12


def to_latex(sheet: Sheet) -> bytes:
    """Write a ``tabular``. If the sheet has a caption, put both in a ``table``."""
    sheet = sheet.without(*sheet.clerical)
    if sheet.caption:
        lines = list(_floats(sheet))
    else:
        alignment = "".join("r" if is_right else "l" for is_right in right_aligned(sheet))
        head, *body = map(latex.row, printed_rows(sheet, latex.escaped, _MARKS))
        lines = latex.tabular(alignment, [head], body)
        if sheet.scope:
            lines = [*lines, rf"\par\smallskip{{\footnotesize {_text(sheet.scope)}\par}}"]
    return "".join(f"{line}\n" for line in lines).encode()


def _floats(sheet: Sheet) -> Iterator[str]:
    widths = [_width(sheet, name) for name in sheet.main_columns]
    pages = _pages(column_blocks(sheet, widths, _SMALL_WIDTH), len(sheet.usual_caption))
    headings = (max(map(len, sheet.heading(name))) for name in sheet.main_columns)
    unbroken = sum(map(max, widths, headings)) + GAP * len(widths)
    is_small = unbroken > _NORMAL_WIDTH or len(list(_body(sheet))) > _NORMAL_LINES
    for number, blocks in enumerate(pages):
        yield from (r"\begin{table}", r"\centering")
        if number:
            yield from (r"\addtocounter{table}{-1}", r"\caption[]{Continued.}")
        else:
            yield rf"\caption{{{_text(sheet.usual_caption)}}}"
        if is_small:
            yield r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}"
        for at, block in enumerate(blocks):
            yield from [r"\par\medskip"] if at else []
            alignment = ("l" * len(block.stubs)).ljust(len(block.main_columns), "c")
            yield from latex.tabular(alignment, _head(block, is_small=is_small), _body(block))
        yield r"\end{table}"
        if number % _FLOATS_AT_ONCE == _FLOATS_AT_ONCE - 1:
            yield r"\clearpage"


def _pages(blocks: Sequence[Sheet], caption_length: int) -> list[list[Sheet]]:
    """Fill pages with blocks. A block is divided only if it is longer than a page."""
    pages: list[list[Sheet]] = [[]]
    room = _PAGE_LINES - caption_length // _CAPTION_WIDTH
    for block in blocks:
        rest, lines_per_row = block.frame, 2 if block.intervals.keys() & set(block.frame) else 1
        while len(rest):
            fitting = max((room - _HEAD_LINES) // lines_per_row, 1)
            if pages[-1] and fitting < len(rest):
                pages.append([])
                room = _PAGE_LINES
                continue
            pages[-1].append(replace(block, frame=rest.head(fitting)))
            room -= _HEAD_LINES + lines_per_row * min(fitting, len(rest))
            rest = rest.iloc[fitting:]
    return pages


def _width(sheet: Sheet, name: str) -> float:
    """Estimate a column's width. Capitals and signs are wide, and intervals are set smaller."""

    def width(text: str) -> float:
        return len(text) + 0.5 * sum(each.isupper() or each in "±Δ" for each in text)

    heading, subheading = sheet.heading(name)
    cells, longest = sheet.cells(name), _longest_line(sheet, name)
    texts = subheading or heading, *(cell.text + cell.footnotes for cell in cells)
    lines = (line for text in texts for line in _lines(text, longest))
    return max(*map(width, lines), *(0.8 * len(cell.interval) for cell in cells), 1)


def _longest_line(sheet: Sheet, name: str) -> int:
    """Return the length at which a column's texts are broken: about that of its numbers."""
    if name in sheet.stubs:
        return _LONGEST_NAME
    texts = (
        text for cell in sheet.cells(name) for text in (cell.text + cell.footnotes, cell.interval)
    )
    return max([*map(len, texts), _LONGEST_HEADING])


def _lines(text: str, longest: int) -> list[str]:
    """Break a long text at its spaces, after underscores and slashes, or before a long number."""
    lines = [""]
    for piece in re.split(r"(?<=[ _/])(?!·)|(?<=[A-Z]{4})(?=[0-9]{3})", on_one_line(text)):
        if lines[-1] and len((lines[-1] + piece).rstrip()) > longest:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _stacked(text: str, longest: int, side: str = "c") -> str:
    if len(lines := [_text(line) for line in _lines(text, longest)]) == 1:
        return lines[0]
    rows = " ".join(latex.row([line]) for line in lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{rows}\end{{tabular}}"


def _text(text: str) -> str:
    return latex.escaped(on_one_line(text))


def _head(sheet: Sheet, *, is_small: bool) -> Iterator[str]:
    """If there are subheadings, each heading spans its columns on a line above them."""
    names, (spans, lower) = sheet.main_columns, head_of(sheet)
    longest = [_longest_line(sheet, name) if is_small else _NORMAL_WIDTH for name in names]
    if spans:
        upper = [""] * len(sheet.stubs)
        for heading, start, stop in spans:
            text = _stacked(heading, sum(longest[start:stop]))
            upper.append(rf"\multicolumn{{{stop - start}}}{{c}}{{{text}}}")
        yield latex.row(upper)
        yield " ".join(rf"\cmidrule(lr){{{start + 1}-{stop}}}" for _, start, stop in spans)
    yield latex.row(map(_stacked, lower, longest))


def _body(sheet: Sheet) -> Iterator[str]:
    """In a journal's table, a row's intervals get a line of their own, which is easy to delete."""
    stubs = len(sheet.stubs)
    for row in cells_by_row(sheet):
        names = [_stacked(cell.text, _LONGEST_NAME, "l") for cell in row[:stubs]]
        values = (cell._replace(interval="") for cell in row[stubs:])
        yield latex.row([*names, *(marked(sheet, each, latex.escaped, _MARKS) for each in values)])
        if any(intervals := [cell.interval for cell in row]):
            yield latex.row([rf"{{\scriptsize {each}}}" if each else "" for each in intervals])
