"""Turning the dicts, lists and arrays of a pickle or a JSON file into a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.table import Table, cell_text
from pathforge_core.model.problem import refuse

Columns = dict[str, list[Any]]

#: Sequences of at least this length, side by side, are columns rather than one sample's scores.
_MIN_COLUMN_LENGTH = 8


def table_from_data(data: Any) -> Table:
    """Read records by id, a list of records, parallel sequences, or several of those by name.

    A field with a number for each class becomes the columns ``prob_0``, ``prob_1`` and so on.
    Fields of any other shape are left out.
    """
    columns = _columns(data)
    if not (rows := max(map(len, columns.values()), default=0)):
        raise refuse(
            "The file holds no table",
            "Save a record for each sample, or a dict of arrays with an entry for each sample.",
        )
    return Table(list(columns), list(columns.values()), range(1, rows + 1))


def _columns(data: Any) -> Columns:
    if isinstance(data, list) and all(isinstance(item, dict) for item in data):
        return _from_records(data)
    if isinstance(data, list):
        return _from_sequences({f"column {at}": item for at, item in enumerate(data, 1)})
    if not isinstance(data, dict):
        return {}
    if not all(isinstance(item, dict) for item in data.values()):
        return _from_sequences(data)
    if data and all(map(_holds_columns, data.values())):
        parts = {key: _from_sequences(item) for key, item in data.items()}
        return _from_records(
            [
                {"part": key, **dict(zip(part, row, strict=True))}
                for key, part in parts.items()
                for row in zip(*part.values(), strict=True)
            ]
        )
    columns = _from_records(list(data.values()))
    has_keys = any(list(map(cell_text, cells)) == list(data) for cells in columns.values())
    return columns if has_keys else {"id": list(data), **columns}


def _holds_columns(fields: Mapping[str, Any]) -> bool:
    return any(
        length >= _MIN_COLUMN_LENGTH and times > 1 for length, times in _lengths(fields).items()
    )


def _lengths(fields: Mapping[str, Any]) -> Counter[int]:
    return Counter(map(_length, fields.values()))


def _length(value: Any) -> int:
    return len(value) if isinstance(value, list) or getattr(value, "shape", None) else 0


def _from_sequences(fields: Mapping[str, Any]) -> Columns:
    lengths = {length: times for length, times in _lengths(fields).items() if length > 1}
    rows = max(lengths, key=lambda length: (lengths[length], length), default=0)
    parallel = {name: value for name, value in fields.items() if _length(value) == rows}
    return _from_records(
        [dict(zip(parallel, row, strict=True)) for row in zip(*parallel.values(), strict=True)]
        if rows
        else []
    )


def _from_records(records: Sequence[Mapping[str, Any]]) -> Columns:
    columns: Columns = {}
    for row, record in enumerate(records):
        for name, cell in _cells(record):
            if name not in columns:
                cells = len(records) * (len(columns) + 1)
                limits.at_most(limits.TABLE_CELLS, cells, "or more cells in the table")
                columns[name] = [""] * len(records)
            columns[name][row] = cell
    return columns


def _cells(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        items = _squeezed(value)
        if isinstance(items, list):
            if all(isinstance(item, int | float) for item in items):
                yield from ((f"{name}_{at}", item) for at, item in enumerate(items))
        elif isinstance(items, bytes):
            yield name, items.decode(errors="replace")
        elif isinstance(items, str | int | float | None):
            yield name, "" if items is None else items


def _squeezed(value: Any) -> Any:
    """Return a value as Python's own types, without the axes that have only one entry."""
    if isinstance(value, np.ndarray | np.generic):
        return value.squeeze().tolist()
    return _squeezed(value[0]) if isinstance(value, list) and len(value) == 1 else value
