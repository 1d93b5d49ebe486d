"""A retrieval run's queries and hits, joined to their labels."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.evaluation import Payload
from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.evaluation import CategoricalEvaluation, fingerprint
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.ranking import NO_HIT, HitLists, Ranking, without
from pathforge_core.model.samples import BLANK, MIXED, Categories, Samples
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.model.text import count
from pathforge_core.tasks.retrieval.cohort import UNKNOWN, Cohort
from pathforge_core.tasks.retrieval.payload import payload_of
from pathforge_core.tasks.retrieval.pool import Pool
from pathforge_core.tasks.retrieval.votes import majority_vote, vote_predictions


@dataclass(frozen=True, eq=False)
class RetrievalEvaluation(CategoricalEvaluation):
    """``retrieved`` has shape (queries, depth): cohort rows as saved, with the self hits.

    ``sample_labels`` covers the whole cohort. ``pool`` is a ``Problem`` if it is unknown.
    """

    cohort: Cohort
    sample_labels: Categories
    retrieved: Ints
    pool: Pool | Problem
    ranking: Ranking
    _payloads: dict[str, Payload] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        queries: Samples,
        retrieved: Ints,
        cohort: Cohort,
        labels: Categories,
        pool: Pool | Problem,
        problems: tuple[Problem, ...] = (),
    ) -> Self:
        hits = without(retrieved, retrieved == queries.rows[:, None])
        hit_labels = np.where(hits == NO_HIT, NO_HIT, labels.codes[hits]).astype(np.int16)
        truth = labels.codes[queries.rows]
        findable = (
            pool.findable(queries.rows, labels.codes, truth) if isinstance(pool, Pool) else pool
        )
        ranking = Ranking(
            labels.names, truth, hit_labels, findable, bool(repeated_hits(queries, hits))
        )
        return cls(queries, problems, cohort, labels, retrieved, pool, ranking)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.ranking.labels

    @property
    def truth(self) -> Ints:
        return self.ranking.truth

    @property
    def nbytes(self) -> int:
        """Allow for the running totals and payloads, which are computed on first use."""
        return 30 * self.retrieved.size + 40 * len(self.samples) + 3000 * len(self.labels)

    def outcomes(self, metric: Metric) -> Outcomes:
        return metric.measure(self.ranking, metric.k)

    def payloads(self, metrics: Iterable[Metric]) -> dict[str, Payload]:
        """Return those of the metrics that can be computed, in PathForge's schema."""
        payloads = {}
        for metric in metrics:
            with suppress(InputError):
                if metric.key not in self._payloads:
                    self._payloads[metric.key] = payload_of(self.outcomes(metric), metric.k)
                payloads[metric.key] = self._payloads[metric.key]
        return payloads

    def decisions(self, k: int) -> Decisions:
        return majority_vote(self.ranking, k)

    def predict(self, k: int) -> ClassPredictions:
        if len(self.samples) * len(self.labels) > limits.VOTE_CELLS:
            raise refuse(
                "over-limit",
                f"{count(len(self.samples), 'query')} times {count(len(self.labels), 'label')} is "
                f"over the limit of {limits.VOTE_CELLS:,} scores for thresholds and calibration",
                "Take a subgroup of the queries, or a coarser label column.",
            )
        return vote_predictions(self.ranking, k)

    def known_pool(self) -> Pool:
        if isinstance(self.pool, Problem):
            raise InputError(self.pool)
        return self.pool

    def pool_fingerprint(self) -> str:
        if isinstance(self.pool, Problem):
            return ""
        return fingerprint(Samples(self.cohort.table, self.pool.members.nonzero()[0]).ids())

    def outputs(self) -> Ints:
        return self.retrieved

    def list_lengths(self) -> tuple[int, ...]:
        return tuple(np.bincount(self.ranking.lengths).tolist())

    def with_decisions(self, predicted_labels: Decisions) -> Self:
        """Give each query one hit, with its predicted label. An abstention leaves an empty list."""
        return replace(
            self, ranking=replace(self.ranking, hits=predicted_labels.predicted[:, None])
        )

    def take(self, chosen: Ints | Flags) -> Self:
        return replace(
            self,
            samples=self.samples.take(chosen),
            retrieved=self.retrieved[chosen],
            ranking=self.ranking.take(chosen),
        )


def annotated(lists: HitLists, cohort: Cohort, column: str, file: Path) -> tuple[Ints, Ints]:
    """Return the queries and their hits as cohort rows; refuse unless all have one label."""
    labels, rows = cohort.labels(column), cohort.find(lists.ids)
    limits.at_most(limits.CLASSES, len(labels.names), f"different labels in {column}")
    faults = {
        f"missing from {cohort.file.name}": rows == UNKNOWN,
        f"without a {column} in {cohort.file.name}": labels.codes[rows] == BLANK,
        f"given several values of {column} in {cohort.file.name}": labels.among([MIXED])[rows],
    }
    for fault, affected in faults.items():
        if ids := [lists.ids[at] for at in np.flatnonzero(affected)]:
            raise refuse(
                "unlabelled-hits",
                f"{len(ids):,} of {count(len(rows), 'sample')} "
                f"{'is' if len(ids) == 1 else 'are'} {fault}, so this run was not scored",
                "Correct the annotations, or point `annotations` at the file that this run used.",
                file=file,
                found=ids,
            )
    retrieved = np.where(lists.hits == NO_HIT, NO_HIT, rows[lists.hits])
    if not retrieved.shape[1]:
        retrieved = np.full((len(retrieved), 1), NO_HIT)
    return rows[lists.queries], retrieved


def first_rows(queries: Ints, retrieved: Ints, cohort: Cohort, file: Path) -> Ints:
    """Return the first row of each query; refuse a query whose rows list different hits."""
    _, first, inverse = np.unique(queries, return_index=True, return_inverse=True)
    if len(clashing := np.unique(queries[(retrieved != retrieved[first[inverse]]).any(axis=1)])):
        raise refuse(
            "query-twice",
            f"Different hits are listed twice for {count(len(clashing), 'query')}",
            "Keep one row for each query.",
            file=file,
            found=(cohort.table.ids[row] for row in clashing),
        )
    return np.sort(first)


def repeated_hits(queries: Samples, retrieved: Ints) -> list[Problem]:
    """Warn of a hit that is twice in one list. Self hits never count, so they may repeat."""
    ordered = np.sort(retrieved, axis=1)
    hits, ids = ordered[:, 1:], queries.table.ids
    again = (hits == ordered[:, :-1]) & (hits != NO_HIT) & (hits != queries.rows[:, None])
    if not len(lists := np.flatnonzero(again.any(axis=1))):
        return []
    cause = (
        f"A hit is listed twice or more for {count(len(lists), 'query')}; it counts each time, "
        "as in PathForge, so nDCG can exceed 1"
    )
    pairs = (
        f"query {ids[queries.rows[at]]} has hit {ids[hits[at, again[at].argmax()]]}" for at in lists
    )
    return [warn("hit-twice", cause, "Have the search return each reference once.", found=pairs)]
