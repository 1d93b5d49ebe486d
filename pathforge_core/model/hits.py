"""Hits by their ids, as a results file lists them."""

from dataclasses import dataclass
from typing import NamedTuple

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.ranking import NO_HIT


@dataclass(frozen=True, slots=True, eq=False)
class HitLists:
    """A results file as saved: self hits and repeated rows are still there.

    ``queries`` has shape (queries,) and ``hits`` (queries, ranks). Both index ``ids``, and a
    blank cell is ``NO_HIT``. A hit's rank is its column, so no metric needs the scores.
    """

    ids: list[str]
    queries: Ints
    hits: Ints
    other_sheets: tuple[str, ...]

    @property
    def nbytes(self) -> int:
        return 70 * len(self.ids) + self.hits.nbytes


class Hit(NamedTuple):
    """``rank`` is None for the query itself, which no metric counts."""

    rank: int | None
    id: str
    label: str
    score: float


@dataclass(frozen=True, slots=True, eq=False)
class NamedHits:
    """``names`` and ``labels`` follow ``lists.ids``. A name is spelled as in the annotations."""

    lists: HitLists
    scores: Floats
    names: list[str]
    labels: list[str]
    #: Each query's row in ``lists``.
    rows: dict[str, int]

    @property
    def nbytes(self) -> int:
        return self.lists.nbytes + self.scores.nbytes + 100 * len(self.names)

    def label_of(self, query: str) -> str:
        return self.labels[self.lists.queries[self.rows[query]]]

    def top(self, query: str, k: int) -> list[Hit]:
        row, hits, rank = self.rows[query], [], 0
        for code, score in zip(self.lists.hits[row].tolist(), self.scores[row], strict=True):
            if code != NO_HIT and rank < k:
                counted = self.names[code] != query
                rank += counted
                hits.append(
                    Hit(rank if counted else None, self.names[code], self.labels[code], score)
                )
        return hits
