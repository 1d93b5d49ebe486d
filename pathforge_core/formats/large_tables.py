"""A fast reader for text tables with too many cells to hold as Python strings.

The general reader parses the start of the file to find its layout. pyarrow then parses the
whole file straight into arrays. Files with irregular rows fall back to the general reader,
which either reads them or reports what is wrong. That reader alone takes about six times as long
over five million numbers, and three times the memory.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import decode, reading
from pathforge_core.formats.predictions.summary_rows import without_summary_rows
from pathforge_core.formats.table import (
    HEADER_WITHIN,
    Coded,
    HeaderRule,
    Row,
    Table,
    table_below,
)
from pathforge_core.formats.table_files import find_header, is_text_table, read_table, rows_of_text
from pathforge_core.model.numbers import decimal_marks, numbers_of
from pathforge_core.model.problem import InputError

_HEAD_BYTES = 1 * limits.MB
_SMALL_HEAD_BYTES = 2**15
_HEAD_ROWS = 300
_SAMPLED_BLOCKS = 16
_BLOCK_BYTES = 2 * limits.MB


@dataclass(frozen=True, slots=True, eq=False)
class _Head:
    table: Table
    delimiter: str
    #: The lines of text above the first row of data.
    skipped: int
    #: The length of the longest line.
    longest: int


def read_head(path: Path, layout: HeaderRule) -> Table:
    """Read the header and the first rows, without the rest where the format allows."""
    with reading(path, limits.TABLE_BYTES):
        if is_text_table(path) and len(layout.separator) < 2:
            return _head(path, layout, _SMALL_HEAD_BYTES).table
        table = read_table(path, layout)
        return table.take(list(range(min(_HEAD_ROWS, len(table.lines)))))


def read_sample(path: Path, layout: HeaderRule) -> Table:
    """Read a table of samples or, of a large text table, rows from all over it."""
    with reading(path, limits.TABLE_BYTES):
        if not _is_large_text(path, layout):
            return read_numeric_table(path, layout)
        head, size = _head(path, layout), path.stat().st_size
        rows, width = list[Row](), len(head.table.header)
        with path.open("rb") as file, suppress(InputError):
            for start in range(size // _SAMPLED_BLOCKS, size, size // _SAMPLED_BLOCKS):
                file.seek(start)
                text = decode(b"".join(file.readlines(_SMALL_HEAD_BYTES + 4 * head.longest)[1:-1]))
                block = rows_of_text(text, head.delimiter, strict=False)
                rows += (row for row in block if len(row) == width and row != head.table.header)
        columns = [[*own, *(row[at] for row in rows)] for at, own in enumerate(head.table.columns)]
        first = min(head.table.lines, default=1)
        lines = range(first, first + len(columns[0]))
        return without_summary_rows(
            replace(head.table, columns=columns, lines=lines, is_sample=True)
        )


def _is_large_text(path: Path, layout: HeaderRule) -> bool:
    return is_text_table(path) and len(layout.separator) < 2 and path.stat().st_size > _HEAD_BYTES


def read_numeric_table(path: Path, layout: HeaderRule) -> Table:
    """Read a table of samples, without any row for their total or mean."""
    with reading(path, limits.TABLE_BYTES):
        if _is_large_text(path, layout):
            from pyarrow import ArrowInvalid

            head = _head(path, layout)
            lines = _count_within_limits(path, head.delimiter)
            with suppress(ArrowInvalid):
                if table := _parsed(path, head, lines):
                    return without_summary_rows(table)
        return without_summary_rows(read_table(path, layout))


def read_coded_table(path: Path, layout: HeaderRule, positions: Sequence[int]) -> Table:
    """Read a table of highly repetitive text. Only the columns at ``positions`` need be filled."""
    with reading(path, limits.TABLE_BYTES):
        if _is_large_text(path, layout):
            from pyarrow import ArrowInvalid

            with suppress(ArrowInvalid):
                if table := _coded(path, _head(path, layout, _SMALL_HEAD_BYTES), positions):
                    return table
        return read_table(path, layout)


def _coded(path: Path, head: _Head, positions: Sequence[int]) -> Table | None:
    """Parse with pyarrow. Return None if rows are irregular or differ from the general reader's."""
    import pyarrow

    known = head.table
    types = dict.fromkeys(positions, pyarrow.dictionary(pyarrow.int32(), pyarrow.string()))
    parsed = _read_csv(path, head, types, ".", skip_rows=head.skipped, block_size=8 * limits.MB)
    limits.at_most(limits.TABLE_CELLS, len(parsed) * len(known.header), "cells in the table")
    columns: list[Any] = [()] * len(known.header)
    for at in types:
        cells = parsed[str(at)].combine_chunks()
        codes = np.from_dlpack(cells.indices).astype(np.int32, copy=False)
        columns[at] = Coded(cells.dictionary.to_pylist(), codes)
        start = map(str.strip, Coded(columns[at].texts, codes[: len(known.lines)]))
        if list(start) != known.texts(at) or known.header[at] in columns[at].texts:
            return None
    if all("" in columns[at].texts for at in positions):  # It may have empty rows.
        return None
    return replace(
        known, columns=columns, lines=range(head.skipped + 1, head.skipped + 1 + len(parsed))
    )


def _head(path: Path, layout: HeaderRule, size: int = _HEAD_BYTES) -> _Head:
    with path.open("rb") as file:
        data = file.read(size)
        data += b"".join(file.readline(_HEAD_BYTES) for _ in range(3))
        # Reading to a multiple of four bytes keeps a character of UTF-16 whole.
        data += file.read(-len(data) % 4) if b"\0" in data else b""
        is_whole = not file.read(1)
    text = decode(data).replace("\ufeff", "")
    delimiter, start = find_header(text, layout)
    reader = rows_of_text(text, delimiter, strict=False)
    numbered = [(row, reader.line_num) for row in islice(reader, HEADER_WITHIN + _HEAD_ROWS)]
    rows = [row for row, _ in numbered]
    table = table_below(rows if is_whole else rows[: max(start + 1, len(rows) - 1)], start, layout)
    above = start + table.has_header
    longest = max(map(len, data.splitlines()))
    return _Head(table, delimiter, numbered[above - 1][1] if above else 0, longest)


def _count_within_limits(path: Path, delimiter: str) -> int:
    """Count the lines, and reject a file with too many cells before parsing it."""
    separators = lines = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, _BLOCK_BYTES), b""):
            codes = np.frombuffer(block, np.uint8)
            separators += int(np.count_nonzero(codes == ord(delimiter)))
            lines += int(np.count_nonzero(codes == ord("\n")))
    limits.at_most(limits.TABLE_CELLS, separators + lines, "cells in the table")
    return lines + 1


def _parsed(path: Path, head: _Head, lines: int) -> Table | None:
    """Parse with pyarrow. Return None if the first rows differ from the general reader's."""
    known = head.table
    points = {
        at: point for at, cells in enumerate(known.columns) if (point := _decimal_mark(cells))
    }
    if not points or lines < len(known.lines):
        return None
    others = [at for at in range(len(known.header)) if at not in points]
    known = replace(known, parsed_mark=max(points.values()))
    batches = partial(_batches, path, head, known.parsed_mark)
    numbers, filled = np.empty((len(points), lines)), 0
    columns: dict[int, Any] = {at: [] for at in others}
    for batch in batches(numeric=list(points), text=others):
        if filled + len(batch) > lines:
            return None
        block = batch.select(range(len(points))).to_tensor(null_to_nan=True).to_numpy()
        numbers[:, filled : filled + len(batch)] = block.T
        filled += len(batch)
        for at, cells in zip(others, batch.columns[len(points) :], strict=True):
            columns[at] += cells.to_pylist()
    columns |= dict(zip(points, numbers[:, :filled], strict=True))

    def as_typed(position: int) -> list[str]:
        return [cell for batch in batches([], [position]) for cell in batch[0].to_pylist()]

    ordered = [columns[at] for at in range(len(known.header))]
    first = head.skipped + 1
    table = replace(known, columns=ordered, lines=range(first, first + filled), as_typed=as_typed)
    table = _without_empty_rows(table, others, numbers[:, :filled])
    same = (table.texts(at)[: len(known.lines)] == known.texts(at) for at in others)
    return table if all(same) else None


def _decimal_mark(cells: list[str]) -> str:
    """Return the decimal mark that a column of fractions proves; blank for any other column."""
    marks = [mark for mark in decimal_marks(cells) if any(mark in cell for cell in cells)]
    return max(marks) if marks and np.isnan(numbers_of(cells)).mean() < 0.5 else ""


def _batches(
    path: Path, head: _Head, point: str, numeric: list[int], text: list[int]
) -> Iterator[Any]:
    types = dict.fromkeys(numeric, "float64") | dict.fromkeys(text, "string")
    # pyarrow's own streaming reader reads far ahead, which would double the memory in use.
    size = max(_BLOCK_BYTES, 100 * head.longest)
    options = {"block_size": 2 * size, "use_threads": False}
    with path.open("rb") as file:
        for _ in range(head.skipped):
            file.readline()
        while block := file.read(size) + file.readline():
            if block.strip():
                yield from _read_csv(io.BytesIO(block), head, types, point, **options).to_batches()


def _read_csv(source: Any, head: _Head, types: dict[int, Any], point: str, **options: Any) -> Any:
    """Parse the columns that have a type, by their position. ``options`` are ``ReadOptions``."""
    from pyarrow import csv

    named = {str(at): kind for at, kind in types.items()}
    read = csv.ReadOptions(column_names=list(map(str, range(len(head.table.header)))), **options)
    convert = csv.ConvertOptions(
        column_types=named, include_columns=list(named), decimal_point=point
    )
    return csv.read_csv(source, read, csv.ParseOptions(delimiter=head.delimiter), convert)


def _without_empty_rows(table: Table, others: list[int], numbers: np.ndarray) -> Table:
    empty = [
        row
        for row in np.flatnonzero(np.isnan(numbers[0])).tolist()
        if np.isnan(numbers[:, row]).all()
        if not any(table.columns[at][row].strip() for at in others)
    ]
    return table.take(np.delete(np.arange(len(table.lines)), empty).tolist()) if empty else table
