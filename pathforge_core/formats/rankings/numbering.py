"""Queries and references that are two sets, each numbered by itself: query 7 is not reference 7."""

from collections.abc import Iterable

import numpy as np

from pathforge_core.model.arrays import Ints
from pathforge_core.model.problem import refuse
from pathforge_core.model.ranking import NO_HIT, HitLists

#: Within one set, duplicates and typing errors explain exceptions up to the rest of this share.
_NEARLY_ALL = 0.9


def are_two_sets(lists: HitLists, codes: Ints, attributes: Iterable[Ints]) -> bool:
    """Return whether numbers that occur both as a query and as a hit stand for two samples.

    Within one set, a number has one label, and a search that can return its query returns it
    first. ``codes`` index ``lists.ids``, with a row for each of the table's, and the query in the
    first column. Each of ``attributes``, such as the label, is encoded in the same shape.
    """
    if not all(map(str.isdecimal, lists.ids)):
        return False
    if not (is_retrieved := np.isin(lists.queries, lists.hits)).any():
        return False
    queries = lists.queries[is_retrieved]
    for values in attributes:
        as_query, as_hit = np.full((2, len(lists.ids) + 1), NO_HIT)
        as_query[codes[:, 0]], as_hit[codes[:, 1:]] = values[:, 0], values[:, 1:]
        pairs = np.array([as_query[queries], as_hit[queries]])
        if np.mean((pairs[0] == pairs[1]) | (pairs == NO_HIT).any(axis=0)) < _NEARLY_ALL:
            return True
    is_own = lists.hits[is_retrieved] == queries[:, None]
    if not is_own.any() or is_own[:, 0].mean() >= _NEARLY_ALL:
        return False
    if is_own.any(axis=1).mean() >= _NEARLY_ALL:
        raise refuse(
            "unclear-numbering",
            "Most queries have a hit with their own number, but often not first, so it is unclear "
            "whether that is the query itself",
            "If it is, remove those hits. If not, give the queries other ids, such as q1 and q2.",
        )
    return True


def renamed_references(lists: HitLists, codes: Ints) -> tuple[HitLists, Ints]:
    """Give the hits ids of their own, in ``lists`` and in the ``codes`` of ``are_two_sets``."""
    queries, hits = np.unique(lists.queries), np.unique(lists.hits[lists.hits != NO_HIT])
    as_query, as_hit = np.full((2, len(lists.ids) + 1), NO_HIT, np.int32)
    as_query[queries], as_hit[hits] = np.arange(len(queries)), np.arange(len(hits)) + len(queries)
    ids = [*(lists.ids[at] for at in queries), *(f"reference {lists.ids[at]}" for at in hits)]
    return (
        HitLists(ids, as_query[lists.queries], as_hit[lists.hits], lists.other_sheets),
        np.column_stack([as_query[codes[:, 0]], as_hit[codes[:, 1:]]]),
    )
