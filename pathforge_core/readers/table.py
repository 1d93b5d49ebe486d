"""The one table reader: text, Excel and Parquet, as people and spreadsheets save them."""

import csv
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, count, islice, product
from pathlib import Path
from typing import Any

import numpy as np

from pathforge_core.readers import limits
from pathforge_core.readers.files import decode, reading
from pathforge_core.types.arrays import Floats, Ints
from pathforge_core.types.problem import refuse
from pathforge_core.types.samples import Categories
from pathforge_core.types.text import folded

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *WORKBOOK_SUFFIXES)

_HEADER_WITHIN = 50
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')

Row = list[Any]


@dataclass(frozen=True, slots=True)
class Layout:
    """How to know a table's header from the titles above it: by its ``folded`` names."""

    is_header: Callable[[list[str]], bool]
    expected: str
    #: What to settle for if no row of the file passes ``is_header``.
    could_be_header: Callable[[list[str]], bool] = lambda names: False

    @property
    def tests(self) -> tuple[Callable[[list[str]], bool], ...]:
        return self.is_header, self.could_be_header


@dataclass(frozen=True, eq=False)
class Table:
    """Cells by column. ``lines`` holds each row's number as a spreadsheet would show it."""

    header: list[str]
    columns: Sequence[Any]
    lines: Sequence[int]

    @cached_property
    def folded_header(self) -> list[str]:
        return [folded(name) for name in self.header]

    def find(self, *names: str) -> int | None:
        """Return the position of the first of ``names`` that is a column, however typed."""
        for name in map(folded, names):
            found = [position for position, other in enumerate(self.folded_header) if other == name]
            if any(self.texts(position) != self.texts(found[0]) for position in found[1:]):
                raise refuse(f"Two different columns are named {name!r}", "Remove or rename one.")
            if found:
                return found[0]
        return None

    def texts(self, position: int) -> list[str]:
        """Return a column as trimmed text. A whole number in a number cell has no ``.0``."""
        cells = self.columns[position]
        try:
            return list(map(str.strip, cells))
        except TypeError:
            return list(map(cell_text, cells))

    def encoded(self, positions: Sequence[int]) -> tuple[list[str], Ints]:
        """Return the different texts in some columns, and each cell's index in them, or -1.

        The codes have shape (rows, columns). Only distinct cells are turned into text.
        """
        raw: dict[Any, int] = defaultdict(count().__next__)
        cells = chain.from_iterable(self.columns[position] for position in positions)
        codes = np.fromiter(map(raw.__getitem__, cells), np.intp, len(self.lines) * len(positions))
        texts = Categories.of(list(map(cell_text, raw)), ordered=False)
        return list(texts.names), texts.codes.astype(np.int32)[codes.reshape(len(positions), -1).T]

    def numbers(self, position: int) -> Floats:
        """Return a column as numbers, with NaN for anything else. ``0,5`` and ``50%`` are 0.5."""
        cells = self.columns[position]
        try:
            return np.fromiter(map(float, cells), float, len(cells))
        except (TypeError, ValueError):
            return np.fromiter(map(parse_number, cells), float, len(cells))


def read_table(path: Path, layout: Layout) -> Table:
    """Read the first table in the file that has the header which ``layout`` describes."""
    suffix = path.suffix.lower()
    with reading(path, limits.TABLE_BYTES):
        if suffix == ".parquet":
            return _from_parquet(path, layout)
        if suffix in WORKBOOK_SUFFIXES:
            return table_from_workbook(path.read_bytes(), layout)
        return table_from_text(decode(path.read_bytes()), layout)


def read_table_without_header(path: Path, header: list[str]) -> Table:
    with reading(path, limits.TABLE_BYTES):
        text = decode(path.read_bytes())
        first_line = max(",;\t", key=text.count).join(header)
        return table_from_text(f"{first_line}\n{text}", Layout(header.__eq__, ", ".join(header)))


def table_from_text(text: str, layout: Layout, delimiters: str = ",;\t|") -> Table:
    csv.field_size_limit(limits.TABLE_BYTES)  # PathForge stores whole tracebacks in one cell.

    def rows(delimiter: str, *, strict: bool) -> Iterable[Row]:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    delimiter = max(delimiters, key=text[:100_000].count)
    limits.at_most(limits.TABLE_CELLS, text.count(delimiter), "cells in the table")
    limits.at_most(limits.TABLE_CELLS, text.count("\n"), "rows in the table")
    for test, candidate in product(layout.tests, dict.fromkeys(delimiter + delimiters)):
        if (start := _header_row(rows(candidate, strict=False), test)) is not None:
            body = list(rows(candidate, strict=True))
            if len(body[-1]) < len(body[start]) and not text.endswith(("\n", "\r")):
                raise refuse(
                    f"The file ends in the middle of row {len(body):,}",
                    "If it is still being written, wait; otherwise save or copy it again.",
                )
            return _below(body, start)
    raise _no_header(layout, rows(delimiter, strict=False))


def table_from_workbook(data: bytes, layout: Layout) -> Table:
    from python_calamine import CalamineWorkbook

    _check_workbook_size(data)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))

    @cache
    def rows_of(name: str) -> list[Row]:
        sheet = workbook.get_sheet_by_name(name)
        limits.at_most(limits.TABLE_CELLS, sheet.total_height * sheet.total_width, "cells")
        return sheet.to_python(skip_empty_area=False)

    for test, name in product(layout.tests, workbook.sheet_names):
        if (start := _header_row(rows_of(name), test)) is not None:
            return _below(rows_of(name), start)
    raise _no_header(layout, rows_of(workbook.sheet_names[0]))


def parse_number(cell: Any) -> float:
    if cell == "":
        return np.nan
    text = str(cell).strip().replace(",", ".").replace("−", "-")
    try:
        return float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)
    except ValueError:
        return np.nan


def _check_workbook_size(data: bytes) -> None:
    """Refuse from the zip's index and the sheets' first bytes, before anything is unpacked."""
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


def _from_parquet(path: Path, layout: Layout) -> Table:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        size = file.metadata.num_rows * file.metadata.num_columns * 8
        limits.at_most(limits.ARRAY_BYTES, size, "bytes in the unpacked table")
        table = file.read()
    if all(_header_row([table.column_names], test) is None for test in layout.tests):
        raise _no_header(layout, [table.column_names])
    columns = [column.to_numpy() for column in table.columns]
    return Table([name.strip() for name in table.column_names], columns, range(1, len(table) + 1))


def _header_row(rows: Iterable[Row], test: Callable[[list[str]], bool]) -> int | None:
    for number, row in enumerate(islice(rows, _HEADER_WITHIN)):
        if test([folded(cell_text(cell)) for cell in row]):
            return number
    return None


def _below(rows: list[Row], start: int) -> Table:
    """Collect what lies under the header, less empty rows and repeats of the header."""
    header, width = rows[start], len(rows[start])
    limits.at_most(limits.TABLE_CELLS, width * len(rows), "cells in the table")
    lines = []
    for line, row in enumerate(rows[start + 1 :], start + 2):
        if len(row) != width:
            if any(map(cell_text, row[width:])):
                raise refuse(
                    f"Row {line:,} has {len(row)} cells, but the header has {width}",
                    "Put quotes around values that hold the separator, such as decimal commas.",
                )
            row[:] = (row + [""] * width)[:width]
        # Nearly every row is settled by its first cell, which saves looking at the others.
        if (str(row[0]).strip() or any(map(cell_text, row))) and row != header:
            lines.append(line)
    cells = list(chain.from_iterable([rows[line - 1] for line in lines]))
    columns = [cells[position::width] for position in range(width)]
    return Table([cell_text(cell) for cell in header], columns, lines)


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(int(cell)) if cell.is_integer() else str(cell)
    return "" if cell is None else str(cell)


def _no_header(layout: Layout, rows: Iterable[Row]) -> Exception:
    widest: Row = max(islice(rows, _HEADER_WITHIN), key=len, default=[])
    return refuse(
        "No header with the expected columns was found",
        f"Expected {layout.expected}.",
        found=filter(None, map(cell_text, widest)),
    )
