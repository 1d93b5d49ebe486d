"""The queries that a long table of hits has no row for, because its engine found nothing.

They score 0, as under ``trec_eval -c``. Only other engines' tables show which they are.
"""

import random
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.rankings.columns import Long
from pathforge_core.formats.rankings.tables import HitTable
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.ranking import NO_HIT
from pathforge_core.model.samples import LEVELS, MAX_SUBGROUPS, Samples
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.sources.engines.files import HitsFile, shape_in
from pathforge_core.tasks.retrieval.cohort import UNKNOWN, CohortFile

#: A sample's id, and then its value in each column of the annotations.
Row = tuple[str, ...]


class _Queries(NamedTuple):
    columns: tuple[str, ...]
    rows: frozenset[Row]


class CompletedFile(NamedTuple):
    """A table of hits, with an empty list for each query that only its ``peers`` answer."""

    own: HitsFile
    #: The tables that may have the same queries. There are none if ``own`` has a row a query.
    peers: tuple[HitsFile, ...]
    label_column: str

    def table(self, *, with_scores: bool = False) -> HitTable:
        return _completed(self, self.own.table(with_scores=True)) if with_scores else _table(self)

    def cohort(self) -> CohortFile:
        cohort = self.own.cohort()
        return cohort if self.own.annotations else cohort._replace(hits=self)


@cached
def _table(file: CompletedFile) -> HitTable:
    return _completed(file, file.own.table())


def _completed(file: CompletedFile, table: HitTable) -> HitTable:
    # A table that has a row without a hit lists its unanswered queries itself.
    if not file.peers or (table.lists.hits == NO_HIT).all(axis=1).any():
        return table
    try:
        ours = _queries(file.own)
    except InputError:  # Scoring says what is wrong with the annotations.
        return table
    if not (missing := sorted(_unanswered(file, ours))):
        return replace(table, problems=(*table.problems, *_about_unqueried(file, ours)))
    ids, lists = [row[0] for row in missing], table.lists
    codes = {id: at for at, id in enumerate(dict.fromkeys([*lists.ids, *ids]))}
    padding = (0, len(ids)), (0, 0)
    lists = replace(
        lists,
        ids=list(codes),
        queries=np.append(lists.queries, [codes[id] for id in ids]),
        hits=np.pad(lists.hits, padding, constant_values=NO_HIT),
    )
    scores = None if table.scores is None else np.pad(table.scores, padding, constant_values=np.nan)
    added = dict(zip(ours.columns, list(zip(*missing, strict=True))[1:], strict=True))
    columns = {
        name: [*cells, *added.get(name, ids)] for name, cells in table.annotations.columns.items()
    }
    problem = warn(
        "unanswered-queries",
        f"No hit is listed for {len(ids):,} of the {count(len(lists.queries), 'query')} that the "
        "tables beside this one have, so those score 0",
        "If they were never searched, open this table by itself, or compare on a subgroup.",
        found=ids,
    )
    annotations = replace(table.annotations, columns=columns)
    return HitTable(lists, scores, annotations, (*table.problems, problem))


def _unanswered(file: CompletedFile, ours: _Queries) -> set[Row]:
    """Return the further queries of each peer that has mostly the same ones, labelled alike."""
    ids, known = {row[0] for row in ours.rows}, set(ours.rows)
    for theirs in _distinct_queries(file.peers):
        if theirs.rows <= known:
            continue
        further, shared = theirs.rows - ours.rows, theirs.rows & ours.rows
        if (
            2 * len(shared) > min(len(ours.rows), len(theirs.rows))
            and ids.isdisjoint(row[0] for row in further)
            and not _is_subgroup(ours, further, file.label_column)
        ):
            known |= further
    return known - ours.rows


def _about_unqueried(file: CompletedFile, ours: _Queries) -> Iterator[Problem]:
    """Name the references that are no queries, if others are and no table lists every query."""
    lists = file.own.table().lists
    if np.isin(lists.queries, lists.hits).any() and _are_all_long(file.peers):
        others = _samples(file.own, lists.ids).rows - ours.rows
        if others and not _is_subgroup(ours, others, file.label_column):
            yield warn(
                "unqueried-hits",
                f"Some hits are also queries, but {count(len(others), 'other')} have no row as a "
                "query, and are not scored",
                "If they were searched and nothing was found, give each a row with a blank hit.",
                found=sorted(row[0] for row in others),
            )


def _is_subgroup(ours: _Queries, others: Collection[Row], label_column: str) -> bool:
    """Return whether a column such as the dataset or the split sets ``ours`` apart by design."""
    for at, column in enumerate(ours.columns, 1):
        values, other_values = ({row[at] for row in rows} for rows in (ours.rows, others))
        is_grouping = len(values) <= min(MAX_SUBGROUPS, len(ours.rows) / 2)
        if column not in (*LEVELS, label_column) and is_grouping and not values & other_values:
            return True
    return False


@cached
def _are_all_long(files: tuple[HitsFile, ...]) -> bool:
    return all(
        isinstance(shape, Long) for file in files for shape in shape_in(file.results, file.aliases)
    )


@cached
def _distinct_queries(files: tuple[HitsFile, ...]) -> list[_Queries]:
    """Return the largest first, after which the others seldom add anything."""
    found = set()
    # Workers share the disk cache, so in different orders they do not all parse every file.
    for file in random.sample(files, len(files)):
        with suppress(InputError):
            found.add(_queries(file))
    return sorted(found, key=lambda queries: -len(queries.rows))


def _queries(file: HitsFile) -> _Queries:
    lists = file.table().lists
    return _samples(file, [lists.ids[at] for at in lists.queries.tolist()])


def _samples(file: HitsFile, ids: list[str]) -> _Queries:
    """Look samples up in the annotations, and pass over those that are not there."""
    cohort = file.cohort().load()
    rows, names = cohort.find(ids), tuple(sorted(cohort.table.columns))
    samples = Samples(cohort.table, rows[rows != UNKNOWN])
    columns = (samples.texts_of(cohort.table.columns[name]) for name in names)
    return _Queries(names, frozenset(zip(samples.ids(), *columns, strict=True)))
