"""Ranked hits: reduced to their labels for metrics, and by their ids as a file lists them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.problem import InputError, Problem

NO_HIT = -1
#: Scores have a direction if at most this share of their steps go against it, as rounding may.
_MOST_AGAINST_ORDER = 0.02


@dataclass(frozen=True, eq=False)
class Ranking:
    """Each query's label, and the labels of its hits from best to worst.

    ``truth`` has shape (queries,) and ``hits`` (queries, depth), with depth at least 1. Both
    index ``labels``. Self hits are already gone, and a short list ends in ``NO_HIT``.
    ``findable`` counts the references that would have been right for each query; it is a
    ``Problem`` if the reference pool is unknown.

    The running totals have the shape of ``hits``, so that a cutoff's totals are one column.
    """

    labels: tuple[str, ...]
    truth: Ints
    hits: Ints
    findable: Ints | Problem
    #: Whether some list of the run has a reference twice.
    has_repeats: bool = False

    @property
    def depth(self) -> int:
        return self.hits.shape[1]

    def column(self, k: int) -> int:
        """Return the column of the running totals that covers the top ``k``."""
        return min(k, self.depth) - 1

    def found_at(self, k: int) -> Ints:
        return self.relevant_counts[:, self.column(k)]

    def known_findable(self) -> Ints:
        if isinstance(self.findable, Problem):
            raise InputError(self.findable)
        return self.findable

    @cached_property
    def relevant(self) -> Flags:
        return self.hits == self.truth[:, None]

    @cached_property
    def lengths(self) -> Ints:
        return (self.hits != NO_HIT).sum(axis=1)

    @cached_property
    def relevant_counts(self) -> Ints:
        """Running count of relevant hits."""
        return self.relevant.cumsum(axis=1, dtype=np.int16)

    @cached_property
    def precision_sums(self) -> Floats:
        """Running sum of the precision at each relevant hit."""
        return (self.relevant * self.relevant_counts / np.arange(1, self.depth + 1)).cumsum(axis=1)

    @cached_property
    def gains(self) -> Floats:
        """Running discounted gain."""
        return (self.relevant * discounts(self.depth)).cumsum(axis=1)

    @cached_property
    def leaders(self) -> tuple[Ints, Ints]:
        """The most frequent label so far and its votes. Ties go to the earliest rank."""
        ranks = np.arange(self.depth, dtype=np.int32)
        # Sorting label and rank as one number is several times faster than a stable argsort.
        keys = np.sort(self.hits.astype(np.int32) * self.depth + ranks, axis=1)
        grouped, order = np.divmod(keys, np.int32(self.depth))
        opens_group = np.diff(grouped, axis=1, prepend=NO_HIT - 1) != 0
        start = np.maximum.accumulate(opens_group * ranks, axis=1)
        first_rank = np.take_along_axis(order, start, axis=1)
        # One integer orders labels by votes, then by earliness, so a running maximum leads.
        claims = ((ranks - start + 1) * self.depth + ranks[-1] - first_rank) * (grouped != NO_HIT)
        by_rank = np.empty_like(claims)
        np.put_along_axis(by_rank, order, claims, axis=1)
        votes, earliness = np.divmod(np.maximum.accumulate(by_rank, axis=1), self.depth)
        label = np.take_along_axis(self.hits, ranks[-1] - earliness, axis=1)
        return label, votes.astype(np.int16)

    def take(self, chosen: Ints | Flags) -> Self:
        findable = self.findable if isinstance(self.findable, Problem) else self.findable[chosen]
        return replace(self, truth=self.truth[chosen], hits=self.hits[chosen], findable=findable)


def discounts(depth: int) -> Floats:
    """Return the weight of ranks 1 to ``depth`` in a discounted gain."""
    return 1 / np.log2(np.arange(2, depth + 2))


def without(hits: Ints, dropped: Flags) -> Ints:
    """Remove the ``dropped`` hits, and close the gaps that they and blank cells leave."""
    gone = dropped | (hits == NO_HIT)
    remaining = np.where(gone, NO_HIT, hits)
    if not (gone[:, :-1] > gone[:, 1:]).any():
        return remaining
    return np.take_along_axis(remaining, gone.argsort(axis=1, kind="stable"), axis=1)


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


@dataclass(frozen=True, eq=False)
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

    @cached_property
    def score_sign(self) -> int:
        """1 if scores fall along the ranks, -1 if they rise, and 0 if they follow no order."""
        steps = np.diff(self.scores, axis=1)
        rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
        is_ordered = min(rises, falls) <= _MOST_AGAINST_ORDER * (rises + falls)
        return int(np.sign(falls - rises)) if is_ordered else 0

    @property
    def score_name(self) -> str:
        return {1: "similarity", -1: "distance", 0: "score"}[self.score_sign]

    def label_of(self, query: str) -> str:
        return self.labels[self.lists.queries[self.rows[query]]]

    def retrievers(self, name: str, k: int) -> list[str]:
        """Return the queries that have a sample among their top ``k`` hits."""
        codes = [code for code, each in enumerate(self.names) if each == name]
        has_it = set(np.isin(self.lists.hits, codes).nonzero()[0].tolist())
        return [
            query
            for query, row in self.rows.items()
            if row in has_it and any(hit.rank and hit.id == name for hit in self.top(query, k))
        ]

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
