"""``query_results.xlsx`` and its legacy CSV form."""

import re
from pathlib import Path

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.formats.rankings.tables import check_queries, wide_scores
from pathforge_core.formats.table import HeaderRule, Table
from pathforge_core.formats.table_files import read_table
from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import MAX_K
from pathforge_core.model.problem import refuse
from pathforge_core.model.ranking import HitLists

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
        names = (f"rank_{rank + 1}_score" for rank in range(lists.hits.shape[1]))
        return lists, wide_scores(table, list(map(table.find, names)))


def _lists(table: Table) -> HitLists:
    if not table.lines:
        raise refuse("no-queries", "The file lists no query", "Run this combination again.")
    names = [_QUERY, *(f"rank_{rank + 1}_sample_id" for rank in range(_depth(table)))]
    ids, codes = table.encoded([_position(table, name) for name in names])
    check_queries(table, codes[:, 0])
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
