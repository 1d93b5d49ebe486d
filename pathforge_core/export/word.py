"""A sheet as a Word document, with the three rules of a journal's table."""

import io
from typing import Any

from pathforge_core.export.escaping import on_one_line
from pathforge_core.export.printing import GAP, cells_by_row, column_blocks, head_of
from pathforge_core.model.problem import refuse
from pathforge_core.views.blocks.sheet import PrintedCell, Sheet, in_parentheses

#: Word opens a longer table only slowly.
_MOST_CELLS = 30_000
_POINTS = 8
#: In millimetres: A4, its margins, and the mean width of a character.
_SHORT_SIDE, _LONG_SIDE, _MARGIN, _CHARACTER = 210, 297, 15, 1.52
_LONGEST_NAME = 40
#: A table with no more rows than this is kept on one page.
_PAGE_ROWS = 32


def check_for_word(sheet: Sheet) -> None:
    if (size := len(sheet.frame) * len(sheet.main_columns)) > _MOST_CELLS:
        cause = f"The table has {size:,} cells, and a Word file gets at most {_MOST_CELLS:,}"
        raise refuse("over-limit", cause, "Save it as Excel or CSV.")


def to_docx(sheet: Sheet) -> bytes:
    """Write the caption and the table. A wide table is turned to landscape, and then divided."""
    from docx import Document
    from docx.enum.section import WD_ORIENT
    from docx.shared import Mm, Pt

    check_for_word(sheet := sheet.without(*sheet.clerical))
    widths = {name: _width(sheet, name) for name in sheet.main_columns}
    is_wide = _CHARACTER * sum(each + GAP for each in widths.values()) > _SHORT_SIDE - 2 * _MARGIN
    across, down = (_LONG_SIDE, _SHORT_SIDE) if is_wide else (_SHORT_SIDE, _LONG_SIDE)
    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    page, style = document.sections[0], document.styles["Normal"]
    page.orientation = WD_ORIENT.LANDSCAPE if is_wide else WD_ORIENT.PORTRAIT
    page.page_width, page.page_height = Mm(across), Mm(down)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN)
    style.font.name, style.font.size = "Arial", Pt(_POINTS)
    style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1.5)
    style.paragraph_format.line_spacing = 1
    blocks = column_blocks(sheet, list(widths.values()), (across - 2 * _MARGIN) / _CHARACTER)
    for number, block in enumerate(blocks):
        above = document.add_paragraph("Continued." if number else on_one_line(sheet.usual_caption))
        above.paragraph_format.keep_with_next = True
        above.paragraph_format.space_before = Pt(14 if number else 0)
        above.paragraph_format.space_after = Pt(6)
        table = document.add_table(0, len(block.main_columns))
        table.autofit = False
        for column, name in zip(table.columns, block.main_columns, strict=True):
            column.width = Mm(_CHARACTER * (widths[name] + GAP))
        _fill(table, block)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def _width(sheet: Sheet, name: str) -> float:
    """Estimate a column's width in characters. Headings can break at their spaces."""
    heading, subheading = sheet.heading(name)
    texts = [
        *(subheading or heading).split(),
        *("".join(_parts(each)) for each in sheet.cells(name)),
    ]
    lengths = (len(text) + 0.45 * sum(map(str.isupper, text)) + 1 for text in texts)
    return min(max(lengths, default=1), _LONGEST_NAME)


def _parts(cell: PrintedCell) -> tuple[str, str, str]:
    """Return a cell's value, its interval and its footnote signs."""
    interval = cell.interval and f" {in_parentheses(*cell.interval[1:-1].split(', '))}"
    return on_one_line(cell.text), interval, cell.footnotes


def _fill(table: Any, sheet: Sheet) -> None:
    stubs, (spans, lower) = len(sheet.stubs), head_of(sheet)
    upper = _add_row(table, is_head=True) if spans else []
    for heading, start, stop in spans:
        merged = upper[start].merge(upper[stop - 1])
        _write(merged, PrintedCell(heading, "", "best", ""), is_name=False)
        _rule([merged], "bottom")
    rows = [[PrintedCell(text, "", "best", "") for text in lower], *cells_by_row(sheet)]
    for number, row in enumerate(rows):
        cells = _add_row(table, is_head=not number)
        for at, (target, cell) in enumerate(zip(cells, row, strict=True)):
            _write(target, cell, is_name=at < stubs)
        cells[0].paragraphs[0].paragraph_format.keep_with_next = (
            number + 1 < len(rows) <= _PAGE_ROWS
        )
        if number in (0, len(rows) - 1):
            _rule(cells, "bottom")
    _rule(table.rows[0].cells, "top")


def _add_row(table: Any, *, is_head: bool) -> Any:
    """Add a row, and return its cells. A head is repeated on every page."""
    from docx.oxml import OxmlElement

    row = table.add_row()
    if is_head:
        row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    return row.cells


def _write(target: Any, cell: PrintedCell, *, is_name: bool) -> None:
    from docx.enum.text import WD_ALIGN_PARAGRAPH

    paragraph, (value, interval, footnotes) = target.paragraphs[0], _parts(cell)
    paragraph.alignment = WD_ALIGN_PARAGRAPH.LEFT if is_name else WD_ALIGN_PARAGRAPH.CENTER
    run = paragraph.add_run(value)
    run.bold, run.underline = cell.emphasis == "best" or None, cell.emphasis == "tied" or None
    if interval:
        paragraph.add_run(interval)
    if footnotes:
        paragraph.add_run(footnotes).font.superscript = True


def _rule(cells: Any, side: str) -> None:
    """Draw a line along one side of some cells. python-docx has no call for that."""
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    for cell in cells:
        properties = cell._tc.get_or_add_tcPr()
        if (borders := properties.find(qn("w:tcBorders"))) is None:
            properties.append(borders := OxmlElement("w:tcBorders"))
        if borders.find(qn(f"w:{side}")) is None:
            line = OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"})
            borders.insert(0 if side == "top" else len(borders), line)
