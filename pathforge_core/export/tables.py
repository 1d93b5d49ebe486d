"""A sheet as CSV, Excel, Markdown, LaTeX or plain text.

CSV and Excel keep every digit, and an interval's bounds in their own columns. The others are for
reading, and round.
"""

import codecs
import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

import pandas as pd

from pathforge_core.export import latex
from pathforge_core.export.escaping import escape_formula, excel_cell, for_markdown, on_one_line
from pathforge_core.model.problem import refuse
from pathforge_core.views.blocks.sheet import Emphasis, PrintedCell, Sheet

#: What one sheet of a workbook can hold.
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 2**20, 2**14, 2**15 - 1

#: A paper's table that has more characters than this in a line is printed in several blocks.
_TEXT_WIDTH = 160
_GAP = 2

#: How each format marks a value. ``%s`` stands for the value.
_Marks = Mapping[Emphasis, str]
_MARKDOWN_MARKS: _Marks = {"best": "**%s**", "tied": "<ins>%s</ins>"}
_LATEX_MARKS: _Marks = {"best": r"\textbf{%s}", "tied": r"\underline{%s}"}
_TEXT_MARKS: _Marks = {"best": "%s*", "tied": "%s~"}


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
        raise refuse(cause, "Save it as CSV.")
    texts = (cells for name, cells in sheet.frame.items() if name not in sheet.numeric)
    lengths = (len(cell) for cells in texts for cell in cells if isinstance(cell, str))
    if (longest := max(lengths, default=0)) > _EXCEL_CHARACTERS:
        cause = f"A cell has {longest:,} characters, and Excel holds {_EXCEL_CHARACTERS:,}"
        raise refuse(cause, "Save the table as CSV.")


def to_xlsx(sheet: Sheet) -> bytes:
    """Write a workbook. Rows that do not fit on one worksheet continue on the next."""
    from openpyxl import Workbook

    check_for_excel(sheet)
    workbook = Workbook(write_only=True)
    if sheet.long_form:
        _fill_formatted(workbook.create_sheet("Table"), sheet)
        sheet = sheet.long_form
    header = next(rows := _rows(sheet))
    for number in range(max(1, -(-len(sheet.frame) // (_EXCEL_ROWS - 1)))):
        page = workbook.create_sheet(f"Results {number + 1}" if number else "Results")
        page.freeze_panes = "A2"
        for row in chain([header], islice(rows, _EXCEL_ROWS - 1)):
            page.append([excel_cell(page, value) for value in row])
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def to_markdown(sheet: Sheet) -> bytes:
    header, *body = _printed_rows(sheet, for_markdown, _MARKDOWN_MARKS)
    rule = ["---:" if is_right else ":---" for is_right in _right_aligned(sheet)]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *body)]
    if sheet.caption:
        lines += ["", for_markdown(on_one_line(sheet.usual_caption))]
    return _joined(lines)


def to_latex(sheet: Sheet) -> bytes:
    """Write a ``tabular``. If the sheet has a caption, put both in a ``table``."""
    sheet = sheet.without(*sheet.clerical)
    head, body = list(_latex_head(sheet)), list(_latex_body(sheet))
    if not sheet.caption:
        alignment = "".join("r" if is_right else "l" for is_right in _right_aligned(sheet))
        return _joined(latex.tabular(alignment, head, body))
    tabular = latex.tabular(
        ("l" * len(sheet.stubs)).ljust(len(sheet.main_columns), "c"), head, body
    )
    caption = rf"\caption{{{_for_latex(sheet.usual_caption)}}}"
    return _joined([r"\begin{table}", r"\centering", caption, *tabular, r"\end{table}"])


def to_text(sheet: Sheet) -> bytes:
    # Signs are used only where a caption explains them.
    rows = _printed_rows(sheet, str, _TEXT_MARKS if sheet.caption else {})
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if is_right else str.ljust for is_right in _right_aligned(sheet)]
    lines: list[str] = []
    for block in (
        column_blocks(sheet, widths, _TEXT_WIDTH) if sheet.caption else [range(len(widths))]
    ):
        lines += [""] if lines else []
        lines += ("  ".join(pads[at](row[at], widths[at]) for at in block) for row in rows)
    if sheet.caption:
        lines += ["", on_one_line(sheet.caption("*", "~"))]
    return _joined([line.rstrip() for line in lines])


def column_blocks(sheet: Sheet, widths: Sequence[float], limit: float) -> list[Sequence[int]]:
    """Divide a wide table's main columns into blocks that each begin with the rows' names.

    ``widths`` and ``limit`` are in characters. Columns under one heading stay together if they fit.
    """
    stubs, names = list(range(len(sheet.stubs))), sheet.main_columns
    blocks = [list(stubs)]

    def fits(columns: Sequence[int]) -> bool:
        return sum(widths[at] + _GAP for at in columns) <= limit

    for _, same in groupby(range(len(stubs), len(names)), lambda at: sheet.heading(names[at])[0]):
        span = list(same)
        for columns in [span] if fits([*stubs, *span]) else [[at] for at in span]:
            if len(blocks[-1]) > len(stubs) and not fits([*blocks[-1], *columns]):
                blocks.append(list(stubs))
            blocks[-1] += columns
    return list(blocks)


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


def _right_aligned(sheet: Sheet) -> list[bool]:
    """Numbers are right-aligned, unless a journal's marks and footnotes make them ragged."""
    return [name in sheet.numeric and not sheet.caption for name in sheet.main_columns]


def _rows(sheet: Sheet) -> Iterator[list[Any]]:
    yield list(map(sheet.title, sheet.frame.columns))
    cells = sheet.frame.astype(object)
    yield from cells.where(pd.notna(cells), None).to_numpy().tolist()


def _cells_by_row(sheet: Sheet) -> Iterator[tuple[PrintedCell, ...]]:
    return zip(*map(sheet.cells, sheet.main_columns), strict=True)


def _printed_rows(sheet: Sheet, escape: Callable[[str], str], marks: _Marks) -> list[list[str]]:
    """Return the header and the rows, with each cell on one line."""
    headings = (", ".join(filter(None, sheet.heading(name))) for name in sheet.main_columns)
    return [
        [escape(on_one_line(heading)) for heading in headings],
        *([_marked(sheet, cell, escape, marks) for cell in row] for row in _cells_by_row(sheet)),
    ]


def _marked(sheet: Sheet, cell: PrintedCell, escape: Callable[[str], str], marks: _Marks) -> str:
    """A journal's table marks only the value, and any other table marks the whole cell."""
    mark = marks.get(cell.emphasis, "%s")
    if not sheet.caption:
        return mark % escape(on_one_line(str(cell)))
    text = mark % escape(on_one_line(cell.text))
    return str(PrintedCell(text, escape(cell.interval), "", escape(cell.footnotes)))


def _for_latex(text: str) -> str:
    return latex.escaped(on_one_line(text))


def _latex_head(sheet: Sheet) -> Iterator[str]:
    """If there are subheadings, each heading spans its columns on a line above them."""
    stubs = [sheet.heading(name)[0] for name in sheet.stubs[: None if sheet.caption else 1]]
    headings = list(map(sheet.heading, sheet.main_columns[len(stubs) :]))
    has_subheadings = any(subheading for _, subheading in headings)
    if has_subheadings:
        spans, rules, last = [], [], len(stubs)
        for heading, columns in groupby(heading for heading, _ in headings):
            width = len(list(columns))
            spans.append(rf"\multicolumn{{{width}}}{{c}}{{{_for_latex(heading)}}}")
            rules.append(rf"\cmidrule(lr){{{last + 1}-{last + width}}}")
            last += width
        yield latex.row([*[""] * len(stubs), *spans])
        yield " ".join(rules)
    lowest = (subheading if has_subheadings else heading for heading, subheading in headings)
    yield latex.row([_for_latex(text) for text in (*stubs, *lowest)])


def _latex_body(sheet: Sheet) -> Iterator[str]:
    """In a journal's table, a row's intervals get a line of their own, which is easy to delete."""
    for row in _cells_by_row(sheet):
        cells = [cell._replace(interval="") for cell in row] if sheet.caption else row
        yield latex.row([_marked(sheet, cell, latex.escaped, _LATEX_MARKS) for cell in cells])
        if sheet.caption and any(intervals := [cell.interval for cell in row]):
            yield latex.row([rf"{{\scriptsize {each}}}" if each else "" for each in intervals])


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
