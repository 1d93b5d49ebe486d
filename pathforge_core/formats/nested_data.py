"""Turning the dicts, lists and arrays of a pickle or a JSON file into a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.table import Table, cell_text
from pathforge_core.model.numbers import numbers_of
from pathforge_core.model.problem import refuse
from pathforge_core.model.vocabulary import METRIC_WORDS, words

Columns = dict[str, list[Any]]

#: Sequences of at least this length, side by side, are columns rather than one sample's scores.
_MIN_COLUMN_LENGTH = 8
#: Words for the fields that a loop may record once for each batch.
_BATCH_WORDS = METRIC_WORDS | {"batch", "step", "epoch", "losses"}


def table_from_data(data: Any, *further_dumps: Any) -> Table:
    """Read records by id, a list of records, parallel sequences, or several of those by name.

    A field with a number for each class becomes the columns ``prob_0``, ``prob_1`` and so on.
    Fields of any other shape are left out. Batches, and the dumps of one file, are concatenated.
    """
    columns = _from_dumps([data, *further_dumps]) if further_dumps else _columns(data)
    if not (rows := max(map(len, columns.values()), default=0)):
        raise refuse(
            "no-table",
            "The file holds no table",
            "Save a record for each sample, or a dict of arrays with an entry for each sample.",
        )
    return Table(list(columns), list(columns.values()), range(1, rows + 1))


def _from_dumps(dumps: list[Any]) -> Columns:
    if fields := _by_field(dumps):
        return _from_sequences(_unbatched(fields, are_batches=_holds_columns(dumps[0])))
    # A dict that holds no table is a note of the settings.
    parts = [part for dump in dumps if (part := _columns(dump)) or not isinstance(dump, dict)]
    if any(not part or part.keys() != parts[0].keys() for part in parts):
        cause = f"The file holds {len(dumps):,} dumps, which are not parts of one table"
        raise refuse(
            "several-dumps", cause, "Save one dict of arrays, or the same fields in each dump."
        )
    return {name: [cell for part in parts for cell in part[name]] for name in next(iter(parts), ())}


def _by_field(items: list[Any]) -> Columns:
    """Turn dicts that have the same fields into a list for each field. Others give nothing."""
    if not items or not all(isinstance(i, dict) and i.keys() == items[0].keys() for i in items):
        return {}
    names = (name for name, value in items[0].items() if not isinstance(value, dict))
    return {name: [item[name] for item in items] for name in names}


def _unbatched(fields: Mapping[str, Any], *, are_batches: bool = False) -> Mapping[str, Any]:
    """Concatenate the fields that are lists of batches, as an evaluation loop collects them.

    A list of equal arrays may also hold each sample's values for several classes or targets.
    Raise ``InputError`` if nothing shows which it is.
    """
    shapes = {
        name: tuple(_length(item) or 1 for item in items)
        for name, items in fields.items()
        if isinstance(items, list) and items and _length(items[0]) > 1
    }
    sizes, times = next(iter(Counter(shapes.values()).most_common(1)), ((), 0))
    batched = {name: fields[name] for name in shapes if shapes[name] == sizes}
    others = {name: _length(value) for name, value in fields.items() if name not in batched}
    describes_samples = any(
        length == len(sizes) and words(name).isdisjoint(_BATCH_WORDS)
        for name, length in others.items()
    )
    if times < 2 or (describes_samples and not are_batches):
        return fields
    rows = {
        name: [row for batch in batches for row in (batch if _length(batch) else [batch])]
        for name, batches in batched.items()
    }
    has_rows = any(isinstance(own[0], str) or _length(own[0]) for own in rows.values())
    if are_batches or has_rows or len(set(sizes)) > 1 or sum(sizes) in others.values():
        return {name: fields[name] for name in others if others[name] == sum(sizes)} | rows
    totals = (numbers_of(own).reshape(len(sizes), -1).sum(axis=1) for own in rows.values())
    if any(np.allclose(each, 1, atol=0.01) for each in totals):  # Each array is one sample's.
        return fields
    raise refuse(
        "unclear-arrays",
        f"It is unclear whether the {len(sizes):,} arrays of {sizes[0]:,} values in each of "
        f"{', '.join(batched)} are batches, or samples with several targets",
        "Join batches with numpy.concatenate, or samples with numpy.stack, and save them again.",
    )


def _columns(data: Any) -> Columns:
    if isinstance(data, list) and all(isinstance(item, dict) for item in data):
        rows = _unbatched(fields := _by_field(data))
        return _from_records(data) if rows is fields else _from_sequences(rows)
    if isinstance(data, list):
        data = {f"column {at}": item for at, item in enumerate(data, 1)}
        return _from_sequences(_unbatched(data))
    if not isinstance(data, dict):
        return {}
    if not all(isinstance(item, dict) for item in data.values()):
        return _from_sequences(_unbatched(data))
    if data and all(map(_holds_columns, data.values())):
        parts = {key: _from_sequences(_unbatched(item)) for key, item in data.items()}
        return _from_records([{"part": key, **row} for key in parts for row in _rows(parts[key])])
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
    parallel = {name: value for name, value in fields.items() if _length(value) == rows > 0}
    return _from_records(_rows(parallel))


def _rows(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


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
