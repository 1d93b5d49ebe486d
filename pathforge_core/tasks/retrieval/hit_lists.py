"""A run's hits by name, with as many labels as the annotations give."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.formats.hits import HitLists, read_scored_hits
from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import MAX_K
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.ranking import NO_HIT
from pathforge_core.model.text import folded
from pathforge_core.runtime.cache import remembered
from pathforge_core.tasks.retrieval.cohort import UNKNOWN
from pathforge_core.tasks.retrieval.run import RetrievalRun
from pathforge_core.workspace.entry import Entry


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

    def queries(self) -> pd.DataFrame:
        """List the queries as ``verdicts`` would, for a run that cannot be scored."""
        labels = [self.label_of(query) for query in self.rows]
        return pd.DataFrame({"query": list(self.rows), "label": labels})


@remembered
def named_hits(run: RetrievalRun, label_column: str) -> NamedHits:
    run.hit_lists()  # Refuses an unfinished file.
    lists, scores = read_scored_hits(run.header.files.results.path)
    names, labels = list(lists.ids), [""] * len(lists.ids)
    with suppress(InputError):
        cohort = run.cohort()
        found, column = cohort.find(lists.ids), cohort.table.columns.get(folded(label_column))
        for at in np.flatnonzero(found != UNKNOWN).tolist():
            names[at], labels[at] = cohort.table.ids[found[at]], column[found[at]] if column else ""
    rows = {names[code]: row for row, code in enumerate(lists.queries.tolist())}
    return NamedHits(lists, scores, names, labels, rows)


def hit_table(entry: Entry) -> pd.DataFrame:
    """One row a counted hit. Columns: query, label, rank, hit, hit_label, score."""
    if not isinstance(run := entry.run, RetrievalRun):
        raise refuse("A classifier has no hits", "Look at its queries instead.")
    named = named_hits(run, run.label_column(entry.scope))
    queries = entry.evaluate().samples.ids() if entry.scope.slices else named.rows
    rows = [
        (query, named.label_of(query), *hit)
        for query in queries
        for hit in named.top(query, MAX_K)
        if hit.rank
    ]
    return pd.DataFrame(rows, columns=["query", "label", "rank", "hit", "hit_label", "score"])


def slides_of(run: RetrievalRun, sample: str) -> list[str]:
    """Return the names under which a sample's picture may be kept: its own, then its slides'."""
    with suppress(InputError):
        cohort = run.cohort()
        if (row := cohort.find([sample])[0]) != UNKNOWN:
            return list(dict.fromkeys([sample, *cohort.slides(row)]))
    return [sample]
