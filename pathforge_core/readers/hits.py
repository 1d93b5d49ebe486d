"""``query_results.xlsx`` and its legacy CSV form."""

import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from pathforge_core.readers import limits
from pathforge_core.readers.files import reading
from pathforge_core.readers.table import Layout, Table, read_table
from pathforge_core.types.arrays import Floats, Ints
from pathforge_core.types.metric import MAX_K
from pathforge_core.types.problem import refuse
from pathforge_core.types.ranking import NO_HIT
from pathforge_core.types.text import count, folded

#: Part of the disk cache's key. Raise it whenever a file would now be read differently.
VERSION = 1

_QUERY = "query_sample_id"
_HIT = re.compile(r"rank_([0-9]{1,9})_sample_id")
_LAYOUT = Layout(
    lambda names: _QUERY in names, f"{_QUERY}, then rank_1_sample_id, rank_1_score and so on"
)


@dataclass(frozen=True, slots=True, eq=False)
class HitLists:
    """A results file as saved: self hits and repeated rows are still there.

    ``queries`` has shape (queries,); ``hits`` and ``scores`` (queries, ranks). The first two
    index ``ids``, and a blank cell is ``NO_HIT``. A hit's rank is its column, never its score.
    """

    ids: list[str]
    queries: Ints
    hits: Ints
    scores: Floats

    @property
    def nbytes(self) -> int:
        return 70 * len(self.ids) + self.hits.nbytes + self.scores.nbytes


def read_hits(path: Path) -> HitLists:
    with reading(path, limits.TABLE_BYTES):
        table = read_table(path, _LAYOUT)
        if not table.lines:
            raise refuse("The file lists no query", "Run this combination again.")
        ranks = range(1, _depth(table) + 1)
        columns = [_ids(table, _QUERY), *(_ids(table, f"rank_{rank}_sample_id") for rank in ranks)]
        if "" in columns[0]:
            blank = [line for line, name in zip(table.lines, columns[0], strict=True) if not name]
            raise refuse(
                f"The query id is blank in {count(len(blank), 'row')}",
                "Fill in the ids, or remove these rows.",
                found=(f"row {line}" for line in blank),
            )
        cells = list(chain.from_iterable(columns))
        ids = [name for name in dict.fromkeys(cells) if name]
        code = dict(zip(ids, range(len(ids)), strict=True)) | {"": NO_HIT}
        codes = np.fromiter(map(code.__getitem__, cells), np.int32).reshape(len(columns), -1)
        scores = np.full((len(table.lines), len(ranks)), np.nan)
        for rank in ranks:
            if (position := table.find(f"rank_{rank}_score")) is not None:
                scores[:, rank - 1] = table.numbers(position)
        return HitLists(ids, codes[0].copy(), codes[1:].T.copy(), scores)


def _depth(table: Table) -> int:
    matches = (_HIT.fullmatch(folded(name)) for name in table.header)
    depth = max((int(match[1]) for match in matches if match), default=0)
    limits.at_most(MAX_K, depth, "ranks")
    return depth


def _ids(table: Table, column: str) -> list[str]:
    if (position := table.find(column)) is None:
        raise refuse(
            f"The column {column} is missing, though later ranks are there", "Restore the column."
        )
    return table.texts(position)
