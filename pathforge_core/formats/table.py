"""A table of cells, and how to find one among titles and empty rows."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.numbers import (
    decimal_marks,
    numbers_of,
    with_decimal_points,
    without_thousands_separators,
)
from pathforge_core.model.problem import InputError, Problem, note, refuse, warn
from pathforge_core.model.samples import Categories
from pathforge_core.model.text import count, match_names, name_list, normalize_name

HEADER_WITHIN = 50
_ROWS_INSPECTED = 200
_LINE_BREAK = re.compile(r"(_?) *[\r\n]+ *(_?)")

Row = list[Any]


@dataclass(frozen=True, slots=True)
class HeaderRule:
    """How to find a table in a file. The tests tell its normalized header from titles."""

    is_header: Callable[[list[str]], bool]
    expected: str
    #: The fallback test, used if no row passes ``is_header``.
    could_be_header: Callable[[list[str]], bool] = lambda names: False
    #: Given the rows from the chosen one down, whether that row is data rather than a header.
    lacks_header: Callable[[list[Row]], bool] = lambda rows: False
    #: These are detected if they are blank.
    sheet: str = ""
    separator: str = ""
    decimal_mark: str = ""

    @property
    def tests(self) -> tuple[Callable[[list[str]], bool], ...]:
        return self.is_header, self.could_be_header


@dataclass(frozen=True, slots=True, eq=False)
class Coded:
    """A dictionary-encoded column: its distinct texts, and each cell's index among them."""

    texts: list[str]
    codes: Ints

    def __iter__(self) -> Iterator[str]:
        return map(self.texts.__getitem__, self.codes.tolist())


@dataclass(frozen=True, eq=False)
class Table:
    """Cells by column. ``lines`` holds each row's number as a spreadsheet would show it."""

    header: list[str]
    columns: Sequence[Any]
    lines: Sequence[int]
    #: Other sheets of the workbook that hold such a table too, and were not read.
    other_sheets: tuple[str, ...] = ()
    #: If this is False, ``header`` numbers the columns from 1.
    has_header: bool = True
    #: Returns the original text of a column that was parsed straight into numbers.
    as_typed: Callable[[int], list[str]] | None = None
    #: The lines of rows such as a total, which were removed.
    summary_lines: tuple[int, ...] = ()
    #: The decimal mark of the columns that were parsed straight into numbers.
    parsed_mark: str = ""
    #: The decimal mark that the user has stated.
    stated_mark: str = ""
    #: Whether these are only some of the file's rows.
    is_sample: bool = False
    #: The name of the sheet, in a workbook.
    sheet: str = ""

    @property
    def nbytes(self) -> int:
        return sum(getattr(cells, "nbytes", 70 * len(cells)) for cells in self.columns)

    @cached_property
    def normalized_header(self) -> list[str]:
        return [normalize_name(name) for name in self.header]

    def find(self, *names: str) -> int | None:
        """Return the position of the first of ``names`` that is a column, ignoring case and
        spacing.
        """
        for name in map(normalize_name, names):
            positions = [
                position for position, other in enumerate(self.normalized_header) if other == name
            ]
            if any(self.texts(position) != self.texts(positions[0]) for position in positions[1:]):
                raise refuse(
                    "column-twice",
                    f"Two different columns are named {name!r}",
                    "Remove or rename one.",
                )
            if positions:
                return positions[0]
        return None

    def reference(self, position: int) -> str:
        """Return what a rule calls a column: its name, or ``(3)`` for a third that has none."""
        return self.header[position] or f"({position + 1})"

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position in range(len(self.header)):
            positions.setdefault(self.reference(position), []).append(position)
        return positions

    def position(self, name: str) -> int:
        """Find the column that a rule names, exact spelling first, or raise ``InputError``."""
        exact = self._positions.get(name, ())
        if (position := exact[0] if len(exact) == 1 else self.find(name)) is None:
            cause = f"There is no column {name!r}; the columns are {name_list(self._positions)}"
            raise refuse("unknown-column", cause, "Name one of them.")
        return position

    def texts(self, position: int) -> list[str]:
        """Return a column as trimmed text. A whole number in a number cell has no ``.0``."""
        cells = self.columns[position]
        if self.as_typed and isinstance(cells, np.ndarray):
            cells = self.as_typed(position)
        try:
            return list(map(str.strip, cells))
        except TypeError:
            return list(map(cell_text, cells))

    def encoded(self, positions: Sequence[int]) -> tuple[list[str], Ints]:
        """Return the different texts in some columns, and each cell's index in them, or -1.

        The codes have shape (rows, columns). Only distinct cells are turned into text.
        """
        raw: dict[Any, int] = defaultdict(itertools.count().__next__)

        def numbered(cells: Any) -> Ints:
            if isinstance(cells, Coded):
                return numbered(cells.texts)[cells.codes]
            return np.fromiter(map(raw.__getitem__, cells), np.int32, len(cells))

        codes = np.array([numbered(self.columns[position]) for position in positions])
        texts = Categories.of(list(map(cell_text, raw)), ordered=False)
        is_plain = len(texts.names) == len(raw)
        return list(texts.names), (codes if is_plain else texts.codes.astype(np.int32)[codes]).T

    def numbers(self, position: int) -> Floats:
        return numbers_of(self.plain_cells(position))

    def plain_texts(self, position: int) -> list[str]:
        """As ``texts``, less the thousands separators, unless those may be decimal marks."""
        with suppress(InputError):
            if (plain := self.plain_cells(position)) is not self.columns[position]:
                return list(map(cell_text, plain))
        return self.texts(position)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that the table's numbers prove."""
        return set(self.parsed_mark).union(*map(decimal_marks, self.columns))

    def plain_cells(self, position: int) -> Sequence[Any]:
        """Return a column without thousands separators, or raise ``InputError`` if unsure."""
        cells, name = self.columns[position], self.header[position]
        if self.stated_mark:
            return with_decimal_points(cells, self.stated_mark)
        return without_thousands_separators(cells, name, lambda: self.decimal_marks)

    def problems(self) -> list[Problem]:
        """Name the rows that were not read, and say if there is no header."""
        cause = f"{count(len(self.summary_lines), 'row')} left out: a total or a mean is no sample"
        summaries = warn(
            "summary-rows",
            cause,
            "Remove such rows.",
            found=map("row {}".format, self.summary_lines),
        )
        no_header = note("no-header", "The header row is missing, so columns go by their number")
        return [summaries] * bool(self.summary_lines) + [no_header] * (not self.has_header)

    def without(self, names: Container[str]) -> Self:
        """Return the table less some columns."""
        kept = [
            position
            for position in range(len(self.header))
            if self.reference(position) not in names
        ]
        whole = self.as_typed
        return replace(
            self,
            header=[self.header[position] for position in kept],
            columns=[self.columns[position] for position in kept],
            as_typed=whole and (lambda position: whole(kept[position])),
        )

    def plus(self, name: str, cells: list[str]) -> Self:
        return replace(self, header=[*self.header, name], columns=[*self.columns, cells])

    def with_blanks(self, codes: Sequence[str]) -> Self:
        """Blank the cells that hold one of these codes, in any spelling of a number."""

        def blanked(cells: Any) -> Any:
            is_code = np.isin(numbers_of(cells), numbers_of(codes))
            if isinstance(cells, np.ndarray):
                return np.where(is_code, np.nan, cells)
            pairs = zip(cells, is_code.tolist(), strict=True)
            return ["" if is_one or cell_text(cell) in codes else cell for cell, is_one in pairs]

        if not codes:
            return self
        return replace(self, columns=list(map(blanked, self.columns)), as_typed=None)

    def where(self, wanted: Sequence[tuple[str, str]]) -> Self:
        """Keep the rows that have these values in these columns."""
        table = self
        for name, value in wanted:
            matches = match_names(table.texts(table.position(name)), [value])
            table = table.take([row for row, match in enumerate(matches) if match == 0])
        return table

    def take(self, rows: Sequence[int]) -> Self:
        def some(cells: Any) -> Any:
            return cells[rows] if isinstance(cells, np.ndarray) else [cells[row] for row in rows]

        whole = self.as_typed
        return replace(
            self,
            columns=list(map(some, self.columns)),
            lines=some(self.lines),
            as_typed=whole and (lambda position: some(whole(position))),
        )


def header_row(rows: Iterable[Row], test: Callable[[list[str]], bool]) -> int | None:
    """Return the index of the widest row that passes ``test``.

    Narrower ones above it are titles.
    """
    best, widest = None, 0
    for number, row in enumerate(islice(rows, HEADER_WITHIN)):
        if len(row) <= widest:
            continue
        width = max((at for at, cell in enumerate(row, 1) if cell != ""), default=0)
        if width > widest and test([normalize_name(heading(cell)) for cell in row]):
            best, widest = number, width
    return best


def table_below(rows: list[Row], start: int, layout: HeaderRule) -> Table:
    """Build a table from the rows below the header, skipping empty rows and repeated headers."""
    width = len(rows[start])
    has_header = not layout.lacks_header(rows[start : start + _ROWS_INSPECTED])
    header = rows[start] if has_header else list(range(1, width + 1))
    limits.at_most(limits.TABLE_CELLS, width * len(rows), "cells in the table")
    first = start + has_header
    lines, body = list(range(first + 1, len(rows) + 1)), rows[first:]
    # Most tables are regular, which the first column shows without inspecting every row.
    is_even = set(map(len, body)) <= {width}
    first_cells = map(str.strip, map(str, map(itemgetter(0), body)))
    if not is_even or not {"", str(header[0]).strip()}.isdisjoint(first_cells):
        lines = [
            line for line, row in zip(lines, body, strict=True) if _holds_data(row, header, line)
        ]
        body = [rows[line - 1] for line in lines]
    cells = list(chain.from_iterable(body))
    columns = [cells[position::width] for position in range(width)]
    names, mark = list(map(heading, header)), layout.decimal_mark
    return Table(names, columns, lines, has_header=has_header, stated_mark=mark)


def _holds_data(row: Row, header: Row, line: int) -> bool:
    """Return whether a row holds data, after fitting it in place to the header's width."""
    if len(row) != (width := len(header)):
        if any(map(cell_text, row[width:])):
            raise refuse(
                "ragged-row",
                f"Row {line:,} has {len(row)} cells, but the header has {width}",
                "Put quotes around values that hold the separator, such as decimal commas.",
            )
        row[:] = (row + [""] * width)[:width]
    return bool(str(row[0]).strip() or any(map(cell_text, row))) and row != header


def heading(cell: Any) -> str:
    """Return a header cell on one line, however a spreadsheet has wrapped it."""
    return _LINE_BREAK.sub(lambda match: match[1] or match[2] or " ", cell_text(cell))


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(int(cell)) if cell.is_integer() else str(cell)
    return "" if cell is None else str(cell)


def unguarded(text: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running text as a formula."""
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def sheet_problems(other_sheets: Sequence[str], file: Path | str = "") -> list[Problem]:
    if not other_sheets:
        return []
    cause = "Only the first fitting sheet was read, though others have such a table"
    remedy = "Put the right sheet first, or hide the others."
    return [warn("other-sheets", cause, remedy, file=file, found=other_sheets)]
