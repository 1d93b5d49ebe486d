"""A sheet as CSV, Excel, Word, Markdown, LaTeX or plain text.

CSV and Excel keep every digit, and an interval's bounds in their own columns. The others are for
reading, and round.
"""

import codecs
import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import pandas as pd

from pathforge_core.export.escaping import escape_formula, excel_cell, for_markdown, on_one_line
from pathforge_core.export.latex_tables import to_latex
from pathforge_core.export.printing import Marks, column_blocks, printed_rows, right_aligned
from pathforge_core.export.word import check_for_word, to_docx
from pathforge_core.model.problem import refuse
from pathforge_core.views.blocks.sheet import Sheet

#: What one sheet of a workbook can hold.
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 2**20, 2**14, 2**15 - 1

#: A paper's table that has more characters than this in a line is printed in several blocks.
_TEXT_WIDTH = 160

_MARKDOWN_MARKS: Marks = {"best": "**%s**", "tied": "<ins>%s</ins>"}
_TEXT_MARKS: Marks = {"best": "%s*", "tied": "%s~"}


def to_csv(sheet: Sheet) -> bytes:
    stream = io.StringIO()
    csv.writer(stream).writerows(
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row]
        for row in _rows(sheet.long_form or sheet)
    )
    return stream.getvalue().encode(errors="replace")


def check_for_excel(sheet: Sheet) -> None:
    """Refuse a table that Excel would silently truncate."""
    sheet = sheet.long_form or sheet
    if (columns := len(sheet.frame.columns)) > _EXCEL_COLUMNS:
        cause = f"The table has {columns:,} columns, and Excel holds {_EXCEL_COLUMNS:,}"
        raise refuse("over-limit", cause, "Save it as CSV.")
    texts = (cells for name, cells in sheet.frame.items() if name not in sheet.numeric)
    lengths = (len(cell) for cells in texts for cell in cells if isinstance(cell, str))
    if (longest := max(lengths, default=0)) > _EXCEL_CHARACTERS:
        cause = f"A cell has {longest:,} characters, and Excel holds {_EXCEL_CHARACTERS:,}"
        raise refuse("over-limit", cause, "Save the table as CSV.")


def to_xlsx(sheet: Sheet) -> bytes:
    return to_workbook({"Results": sheet})


def to_workbook(sheets: Mapping[str, Sheet]) -> bytes:
    """Write each table on a worksheet with the given title. Further rows continue on the next.

    A journal's table is also written as it is printed, on a worksheet before that.
    """
    from openpyxl import Workbook

    workbook = Workbook(write_only=True)
    for title, sheet in sheets.items():
        check_for_excel(sheet)
        if sheet.caption:
            _fill_formatted(workbook.create_sheet("Table"), sheet)
        _fill(workbook, title, sheet.long_form or sheet)
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def to_markdown(sheet: Sheet) -> bytes:
    header, *body = printed_rows(sheet, for_markdown, _MARKDOWN_MARKS)
    rule = ["---:" if is_right else ":---" for is_right in right_aligned(sheet)]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *body)]
    if sheet.usual_caption:
        lines += ["", for_markdown(on_one_line(sheet.usual_caption))]
    return _joined(lines)


def to_text(sheet: Sheet) -> bytes:
    if not sheet.caption:
        return _joined(_aligned(sheet, {}))
    widths = _widths(printed_rows(sheet, str, _TEXT_MARKS))
    blocks = (_aligned(block, _TEXT_MARKS) for block in column_blocks(sheet, widths, _TEXT_WIDTH))
    lines = [line for block in blocks for line in (*block, "")]
    return _joined([*lines, on_one_line(sheet.caption("*", "~")).rstrip()])


def _aligned(sheet: Sheet, marks: Marks) -> list[str]:
    rows = printed_rows(sheet, str, marks)
    pads = [str.rjust if is_right else str.ljust for is_right in right_aligned(sheet)]
    columns = list(zip(pads, _widths(rows), strict=True))
    return [
        "  ".join(
            pad(text, width) for text, (pad, width) in zip(row, columns, strict=True)
        ).rstrip()
        for row in rows
    ]


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, column)) for column in zip(*rows, strict=True)]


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
    "docx": Format("Word", "docx", to_docx, check=check_for_word),
    "markdown": Format("Markdown", "md", to_markdown),
    "latex": Format("LaTeX", "tex", to_latex),
}


def _joined(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _rows(sheet: Sheet) -> Iterator[list[Any]]:
    yield list(map(sheet.title, sheet.frame.columns))
    cells = sheet.frame.astype(object)
    yield from cells.where(pd.notna(cells), None).to_numpy().tolist()


def _fill(workbook: Any, title: str, sheet: Sheet) -> None:
    header = next(rows := _rows(sheet))
    for number in range(max(1, -(-len(sheet.frame) // (_EXCEL_ROWS - 1)))):
        page = workbook.create_sheet(f"{title} {number + 1}" if number else title)
        page.freeze_panes = "A2"
        for row in chain([header], islice(rows, _EXCEL_ROWS - 1)):
            page.append([excel_cell(page, value) for value in row])


def _fill_formatted(page: Any, sheet: Sheet) -> None:
    """Write a journal's table to a worksheet, with every number in a cell of its own."""
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    fonts = {"best": Font(bold=True), "tied": Font(underline="single"), "": Font()}
    frame = sheet.frame.drop(columns=list(sheet.emphases.values())).dropna(axis=1, how="all")
    emphases = {name: sheet.emphasis_of(name) for name in frame}

    def formatted(name: str, row: int) -> Any:
        if pd.isna(value := frame[name].iloc[row]) or value == "":
            return None
        if isinstance(value, str):
            return excel_cell(page, value)
        cell = WriteOnlyCell(page, value)
        cell.number_format = f"{0:.{sheet.decimals_of(name)}f}"
        cell.font = fonts[emphases[name][row]]
        return cell

    for at, name in enumerate(frame, 1):
        width = max(map(len, frame[name] if name in sheet.stubs else [sheet.title(name)]))
        page.column_dimensions[get_column_letter(at)].width = min(max(width, 8) + 2, 60)
    page.freeze_panes = f"{get_column_letter(len(sheet.stubs) + 1)}2"
    page.append([excel_cell(page, sheet.title(name)) for name in frame])
    for row in range(len(frame)):
        page.append([formatted(name, row) for name in frame])
    page.append([])
    page.append([excel_cell(page, sheet.usual_caption)])
