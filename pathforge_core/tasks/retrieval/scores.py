"""What the scores of a run's hits say: how good its first hits are, and where they are tied."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.metric import Metric
from pathforge_core.model.ranking import NO_HIT, NamedHits, without
from pathforge_core.tasks.retrieval.evaluation import RetrievalEvaluation


@dataclass(frozen=True, eq=False)
class HitScores:
    """The scores of an evaluation's hits, in the shape of its ranking: without self hits."""

    evaluation: RetrievalEvaluation
    #: The hits as rows of the cohort.
    references: Ints
    #: NaN where there is no hit, or it has no score.
    scores: Floats
    #: As in ``NamedHits``.
    sign: int
    name: str

    @classmethod
    def of(cls, evaluation: RetrievalEvaluation, named: NamedHits) -> Self:
        retrieved, queries = evaluation.retrieved, evaluation.samples
        columns = np.where(retrieved == NO_HIT, NO_HIT, np.arange(retrieved.shape[1]))
        columns = without(columns, retrieved == queries.rows[:, None])
        # NO_HIT (-1) reads the column that is added at the end.
        saved = named.scores[[named.rows[id] for id in queries.ids()]]
        scores = np.pad(saved, [(0, 0), (0, 1)], constant_values=np.nan)
        references = np.pad(retrieved, [(0, 0), (0, 1)], constant_values=NO_HIT)
        return cls(
            evaluation,
            np.take_along_axis(references, columns, axis=1),
            np.take_along_axis(scores, columns, axis=1),
            named.score_sign,
            named.score_name,
        )

    def distances(self) -> Floats | None:
        """Return scores on a scale where 0 means identical, if the run has such a scale."""
        distances = self.scores if self.sign < 0 else 1 - self.scores
        # A cosine can exceed 1 by a rounding error.
        return distances if self.sign and not (distances < -1e-4).any() else None

    def range_over_ties(self, metric: Metric) -> tuple[float, float]:
        """Return a metric's values with the right hits last, and first, among equal scores.

        Only neighbouring hits count as tied. Ties beyond the saved list cannot be seen.
        """
        ranking = self.evaluation.ranking
        ties = (np.diff(self.scores, axis=1, prepend=np.nan) != 0).cumsum(axis=1)
        values = []
        for goes_last in (ranking.relevant, ~ranking.relevant):
            order = np.lexsort((goes_last, ties), axis=1)
            reordered = replace(ranking, hits=np.take_along_axis(ranking.hits, order, axis=1))
            values.append(metric.measure(reordered, metric.k).value(metric.average))
        return min(values), max(values)
