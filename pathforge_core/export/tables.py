"""A sheet as CSV, Excel, Markdown, LaTeX or plain text.

CSV and Excel keep every digit, and an interval's bounds in their own columns. The others are for
reading, and round.
"""

import codecs
import csv
import io
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import pandas as pd

from pathforge_core.export import latex, paper
from pathforge_core.export.escaping import excel_cell, for_markdown, inert, on_one_line
from pathforge_core.model.problem import refuse
from pathforge_core.views.blocks.sheet import Sheet

#: What one sheet of a workbook can hold.
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 2**20, 2**14, 2**15 - 1


def to_csv(sheet: Sheet) -> bytes:
    stream = io.StringIO()
    rows = (
        [inert(cell) if isinstance(cell, str) else cell for cell in row] for row in _rows(sheet)
    )
    csv.writer(stream).writerows(rows)
    return stream.getvalue().encode(errors="replace")


def check_for_excel(sheet: Sheet) -> None:
    """Refuse a table that Excel would cut short without a word."""
    if (columns := len(sheet.frame.columns)) > _EXCEL_COLUMNS:
        cause = f"The table has {columns:,} columns, and Excel holds {_EXCEL_COLUMNS:,}"
        raise refuse(cause, "Save it as CSV.")
    texts = (cells for name, cells in sheet.frame.items() if name not in sheet.numeric)
    lengths = (len(cell) for cells in texts for cell in cells if isinstance(cell, str))
    if (longest := max(lengths, default=0)) > _EXCEL_CHARACTERS:
        cause = f"A cell has {longest:,} characters, and Excel holds {_EXCEL_CHARACTERS:,}"
        raise refuse(cause, "Save the table as CSV.")


def to_xlsx(sheet: Sheet) -> bytes:
    """Rows that one sheet cannot hold go on in the next."""
    from openpyxl import Workbook

    check_for_excel(sheet)
    workbook, header = Workbook(write_only=True), next(rows := _rows(sheet))
    if sheet.paper:
        paper.add_sheet(workbook, sheet.paper)
    for turn in range(max(1, -(-len(sheet.frame) // (_EXCEL_ROWS - 1)))):
        page = workbook.create_sheet(f"Results {turn + 1}" if turn else "Results")
        page.freeze_panes = "A2"
        for row in chain([header], islice(rows, _EXCEL_ROWS - 1)):
            page.append([excel_cell(page, value) for value in row])
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def to_markdown(sheet: Sheet) -> bytes:
    if sheet.paper:
        header, *body = paper.as_rows(sheet.paper, for_markdown, "**{}**", "<ins>{}</ins>")
    else:
        header, *body = _marked_up(sheet, for_markdown, "**{}**")
    rule = ["---:" if is_number else ":---" for is_number in _numbers(sheet)]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *body)]
    return _joined([*lines, "", paper.markdown_caption(sheet.paper)] if sheet.paper else lines)


def to_latex(sheet: Sheet) -> bytes:
    if sheet.paper:
        return _joined(paper.as_latex(sheet.paper))
    sheet = sheet.without(*sheet.clerical)
    header, *body = map(latex.row, _marked_up(sheet, latex.escaped, r"\textbf{{{}}}"))
    alignment = "".join("r" if is_number else "l" for is_number in _numbers(sheet))
    return _joined(latex.tabular(alignment, [header], body))


def to_text(sheet: Sheet) -> bytes:
    rows = (
        paper.as_rows(sheet.paper, str, "{}*", "{}~")
        if sheet.paper
        else _marked_up(sheet, str, "{}")
    )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if is_number else str.ljust for is_number in _numbers(sheet)]
    lines = [
        "  ".join(pad(cell, width) for cell, width, pad in zip(row, widths, pads, strict=True))
        for row in rows
    ]
    beneath = ["", on_one_line(sheet.paper.caption("*", "~"))] if sheet.paper else []
    return _joined([*map(str.rstrip, lines), *beneath])


class Format(NamedTuple):
    title: str
    suffix: str
    write: Callable[[Sheet], bytes]
    #: What a download begins with: without a mark, Excel takes UTF-8 for another encoding.
    mark: bytes = b""
    #: Raises what ``write`` would, at less cost.
    check: Callable[[Sheet], None] = lambda _: None

    def download(self, sheet: Sheet) -> bytes:
        return self.mark + self.write(sheet)


FORMATS = {
    "csv": Format("CSV", "csv", to_csv, mark=codecs.BOM_UTF8),
    "xlsx": Format("Excel", "xlsx", to_xlsx, check=check_for_excel),
    "markdown": Format("Markdown", "md", to_markdown),
    "latex": Format("LaTeX", "tex", to_latex),
}


def _joined(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _numbers(sheet: Sheet) -> list[bool]:
    """Mark the printed columns that are set flush right."""
    if sheet.paper:
        return [False] * len(sheet.paper.titles())
    return [name in sheet.numeric for name in sheet.printed().columns]


def _rows(sheet: Sheet) -> Iterator[list[Any]]:
    yield list(map(sheet.title, sheet.frame.columns))
    cells = sheet.frame.astype(object)
    yield from cells.where(pd.notna(cells), None).to_numpy().tolist()


def _marked_up(sheet: Sheet, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """Return the header and the rows, with each cell on one line and the best in bold."""

    def marked(text: str, wins: bool = False) -> str:
        escaped = escape(on_one_line(text))
        return bold.format(escaped) if wins else escaped

    printed, winners = sheet.printed(), sheet.winning_cells()
    columns = [
        [marked(sheet.title(name)), *map(marked, printed[name], winners[name])] for name in printed
    ]
    return [list(row) for row in zip(*columns, strict=True)]
