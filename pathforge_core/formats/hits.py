"""``query_results.xlsx`` and its legacy CSV form."""

import re
from pathlib import Path

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.formats.table import HeaderRule, Table
from pathforge_core.formats.table_files import read_table
from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import MAX_K
from pathforge_core.model.problem import refuse
from pathforge_core.model.ranking import NO_HIT, HitLists
from pathforge_core.model.text import count

_QUERY = "query_sample_id"
_HIT = re.compile(r"rank_([0-9]{1,9})_sample_id")
_LAYOUT = HeaderRule(
    lambda names: _QUERY in names, f"{_QUERY}, then rank_1_sample_id, rank_1_score and so on"
)


def read_hits(path: Path) -> HitLists:
    with reading(path, limits.TABLE_BYTES):
        return _lists(read_table(path, _LAYOUT))


def read_scored_hits(path: Path) -> tuple[HitLists, Floats]:
    """Return the hits and their scores, which have the same shape and are NaN where missing."""
    with reading(path, limits.TABLE_BYTES):
        table = read_table(path, _LAYOUT)
        lists = _lists(table)
        scores = np.full(lists.hits.shape, np.nan)
        for column in range(lists.hits.shape[1]):
            if (position := table.find(f"rank_{column + 1}_score")) is not None:
                scores[:, column] = table.numbers(position)
        return lists, scores


def _lists(table: Table) -> HitLists:
    if not table.lines:
        raise refuse("no-queries", "The file lists no query", "Run this combination again.")
    names = [_QUERY, *(f"rank_{rank + 1}_sample_id" for rank in range(_depth(table)))]
    ids, codes = table.encoded([_position(table, name) for name in names])
    if blank := np.flatnonzero(codes[:, 0] == NO_HIT).tolist():
        raise refuse(
            "blank-query",
            f"The query id is blank in {count(len(blank), 'row')}",
            "Fill in the ids, or remove these rows.",
            found=(f"row {table.lines[row]}" for row in blank),
        )
    return HitLists(ids, codes[:, 0].copy(), codes[:, 1:].copy(), table.other_sheets)


def _depth(table: Table) -> int:
    matches = (_HIT.fullmatch(name) for name in table.normalized_header)
    depth = max((int(match[1]) for match in matches if match), default=0)
    limits.at_most(MAX_K, depth, "ranks")
    return depth


def _position(table: Table, column: str) -> int:
    if (position := table.find(column)) is None:
        raise refuse(
            "rank-missing",
            f"The column {column} is missing, though later ranks are there",
            "Restore the column.",
        )
    return position
