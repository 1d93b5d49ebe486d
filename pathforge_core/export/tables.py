"""A sheet as CSV, Excel, Markdown, LaTeX or plain text.

CSV and Excel keep every digit, and an interval's bounds in their own columns. The others are for
reading, and round.
"""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import pandas as pd

from pathforge_core.export import latex
from pathforge_core.model.problem import refuse
from pathforge_core.model.text import as_number
from pathforge_core.views.sheet import Sheet

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$!#@:]|(?<=www)\.")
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
    from openpyxl.cell import WriteOnlyCell

    def typed(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(page, _CONTROL.sub("\ufffd", value))
        # Left alone, "=1+1" would be saved as a formula, and "001" turn into 1 when edited.
        cell.data_type, cell.number_format = "s", "@"
        return cell

    check_for_excel(sheet)
    workbook, header = Workbook(write_only=True), next(rows := _rows(sheet))
    for turn in range(max(1, -(-len(sheet.frame) // (_EXCEL_ROWS - 1)))):
        page = workbook.create_sheet(f"Results {turn + 1}" if turn else "Results")
        page.freeze_panes = "A2"
        for row in chain([header], islice(rows, _EXCEL_ROWS - 1)):
            page.append([typed(value) for value in row])
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def to_markdown(sheet: Sheet) -> bytes:
    header, *body = _marked_up(sheet, lambda text: _MARKDOWN.sub(r"\\\g<0>", text), "**{}**")
    rule = ["---:" if name in sheet.numeric else ":---" for name in sheet.printed().columns]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body)).encode()


def to_latex(sheet: Sheet) -> bytes:
    sheet = sheet.without(*sheet.clerical)
    rows = _marked_up(sheet, latex.escaped, r"\textbf{{{}}}")
    # After a line break, LaTeX would take a leading [ or * for an option of the break.
    header, *body = (re.sub(r"^([\[*])", r"{\1}", " & ".join(row)) + r" \\" for row in rows)
    alignment = "".join("r" if name in sheet.numeric else "l" for name in sheet.printed().columns)
    lines = [
        r"% Needs \usepackage{booktabs}",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def to_text(sheet: Sheet) -> bytes:
    rows = _marked_up(sheet, str, "{}")
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if name in sheet.numeric else str.ljust for name in sheet.printed().columns]
    lines = (
        "  ".join(pad(cell, width) for cell, width, pad in zip(row, widths, pads, strict=True))
        for row in rows
    )
    return "".join(f"{line.rstrip()}\n" for line in lines).encode()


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


def inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    runs = text.lstrip().startswith(("=", "+", "-", "@")) and as_number(text) is None
    return f"'{text}" if runs else text


def _rows(sheet: Sheet) -> Iterator[list[Any]]:
    yield list(map(sheet.title, sheet.frame.columns))
    cells = sheet.frame.astype(object)
    yield from cells.where(pd.notna(cells), None).to_numpy().tolist()


def _marked_up(sheet: Sheet, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """Return the header and the rows, with each cell on one line and the best in bold."""

    def marked(text: str, wins: bool = False) -> str:
        escaped = escape(_CONTROL.sub("\ufffd", " ".join(text.splitlines())))
        return bold.format(escaped) if wins else escaped

    printed, winners = sheet.printed(), sheet.winning_cells()
    columns = [
        [marked(sheet.title(name)), *map(marked, printed[name], winners[name])] for name in printed
    ]
    return [list(row) for row in zip(*columns, strict=True)]
