"""The one table reader: text, Excel, Parquet and pickles, as people and programs save them."""

import _csv
import csv
import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import islice, product
from os.path import splitext
from pathlib import Path
from typing import Any

from pathforge_core.formats import limits
from pathforge_core.formats.files import decode, reading
from pathforge_core.formats.nested_data import table_from_data
from pathforge_core.formats.pickles import parse_pickle
from pathforge_core.formats.table import (
    HEADER_WITHIN,
    HeaderRule,
    Row,
    Table,
    cell_text,
    header_row,
    heading,
    table_below,
)
from pathforge_core.model.problem import refuse

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
#: Slideflow ends the name of an ordinary Parquet file in .parquet.gzip.
PARQUET_SUFFIXES = (".parquet", ".parquet.gzip")
TABLE_SUFFIXES = (".csv", ".tsv", *PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES)
PICKLE_SUFFIXES = (".pkl", ".pickle")

_DELIMITERS = ",;\t|"
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_table(path: Path, layout: HeaderRule) -> Table:
    """Read the first table in the file that has the header which ``layout`` describes."""
    suffix = suffix_of(path.name)
    with reading(path, limits.PICKLE_BYTES if suffix in PICKLE_SUFFIXES else limits.TABLE_BYTES):
        if suffix in PICKLE_SUFFIXES:
            return table_from_data(*parse_pickle(path.read_bytes()))
        if suffix in PARQUET_SUFFIXES:
            return _from_parquet(path, layout)
        if suffix in WORKBOOK_SUFFIXES:
            return table_from_workbook(path.read_bytes(), layout)
        return table_from_text(decode(path.read_bytes()), layout)


def is_text_table(path: Path) -> bool:
    return suffix_of(path.name) not in (*PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES, *PICKLE_SUFFIXES)


def suffix_of(name: str) -> str:
    """Return the ending of a file's name that shows its format, in lower case."""
    name = name.lower()
    return PARQUET_SUFFIXES[1] if name.endswith(PARQUET_SUFFIXES[1]) else splitext(name)[1]


def table_from_text(text: str, layout: HeaderRule) -> Table:
    text = text.replace("\ufeff", "")  # Files that were joined each bring their own BOM.
    if len(layout.separator) > 1:  # The csv module takes only one character.
        text, layout = text.replace(layout.separator, "\t"), replace(layout, separator="\t")
    delimiter, start = find_header(text, layout)
    limits.at_most(limits.TABLE_CELLS, text.count(delimiter), "cells in the table")
    limits.at_most(limits.TABLE_CELLS, text.count("\n"), "rows in the table")
    body = list(rows_of_text(text, delimiter))
    if len(body[-1]) < len(body[start]) and not text.endswith(("\n", "\r")):
        raise refuse(
            "cut-short",
            f"The file ends in the middle of row {len(body):,}",
            "If it is still being written, wait; otherwise save or copy it again.",
        )
    return table_below(body, start, layout)


def find_header(text: str, layout: HeaderRule) -> tuple[str, int]:
    """Return the separator, and the number of rows above the header."""
    start_of_text = text[:100_000]
    lines = start_of_text.splitlines()[:HEADER_WITHIN]
    # Decimal commas can outnumber the separator, so one that every line has comes first.
    in_every_line = (each for each in ";\t" if all(each in line for line in lines if line))
    usual = next(in_every_line, max(_DELIMITERS, key=start_of_text.count))
    candidates = dict.fromkeys(usual + _DELIMITERS) if usual in start_of_text else " "
    for test, delimiter in product(layout.tests, layout.separator or candidates):
        if (start := header_row(rows_of_text(text, delimiter, strict=False), test)) is not None:
            return delimiter, start
    raise _no_header(layout, rows_of_text(text, usual, strict=False))


def rows_of_text(text: str, delimiter: str, *, strict: bool = True) -> _csv.Reader:
    csv.field_size_limit(limits.TABLE_BYTES)  # PathForge stores whole tracebacks in one cell.
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def table_from_workbook(data: bytes, layout: HeaderRule) -> Table:
    from python_calamine import SheetVisibleEnum

    workbook = _open_workbook(data)

    @cache
    def rows_of(name: str) -> list[Row]:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        limits.at_most(limits.TABLE_CELLS, sheet.total_height * sheet.total_width, "cells")
        return sheet.to_python(skip_empty_area=False)

    sheets = workbook.sheets_metadata
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if layout.sheet:
        if layout.sheet not in (names := workbook.sheet_names):
            raise refuse(
                "unknown-sheet",
                f"There is no sheet {layout.sheet!r}",
                "Name one of these.",
                found=names,
            )
        names = [layout.sheet]
    for test in layout.tests:
        starts = {name: at for name in names if (at := header_row(rows_of(name), test)) is not None}
        if starts:
            first, *others = starts
            table = table_below(rows_of(first), starts[first], layout)
            return replace(table, sheet=first, other_sheets=tuple(others))
    raise _no_header(layout, rows_of(sheets[0].name))


def sheet_names(path: Path) -> list[str]:
    """List all of a workbook's sheets, hidden ones too."""
    with reading(path, limits.TABLE_BYTES):
        return _open_workbook(path.read_bytes()).sheet_names


def _open_workbook(data: bytes) -> Any:
    """Open a workbook, unless the zip index or the sheets' first bytes show it to be oversized."""
    from python_calamine import CalamineWorkbook

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.at_most(limits.UNPACKED_WORKBOOK_BYTES, unpacked, "bytes in the unpacked workbook")
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/sheet"):
                continue
            with archive.open(name) as sheet:
                if corner := _DIMENSION.search(sheet.read(2048)):
                    letters = enumerate(reversed(corner[1]))
                    width = sum((letter - 64) * 26**place for place, letter in letters)
                    limits.at_most(limits.TABLE_CELLS, width * int(corner[2]), "cells")
    return CalamineWorkbook.from_filelike(io.BytesIO(data))


def _from_parquet(path: Path, layout: HeaderRule) -> Table:
    from pyarrow import parquet, types

    with parquet.ParquetFile(path) as file:
        size = file.metadata.num_rows * file.metadata.num_columns * 8
        limits.at_most(limits.ARRAY_BYTES, size, "bytes in the unpacked table")
        table = file.read()
    if all(header_row([table.column_names], test) is None for test in layout.tests):
        raise _no_header(layout, [table.column_names])
    # NumPy has no missing value for other types, and would put a real one in its place.
    columns = [
        each.to_numpy() if types.is_floating(each.type) else each.to_pylist()
        for each in table.columns
    ]
    return Table(list(map(heading, table.column_names)), columns, range(1, len(table) + 1))


def _no_header(layout: HeaderRule, rows: Iterable[Row]) -> Exception:
    widest: Row = max(islice(rows, HEADER_WITHIN), key=len, default=[])
    return refuse(
        "header-not-found",
        "No header with the expected columns was found",
        f"Expected {layout.expected}.",
        found=filter(None, map(cell_text, widest)),
    )
