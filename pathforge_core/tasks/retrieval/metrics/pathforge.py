"""The six metrics that PathForge itself computes, with its quirks."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.ranking import Ranking, discounts
from pathforge_core.model.ratio import ratio
from pathforge_core.stats.sums import MeanOutcomes, PrecisionRecallOutcomes
from pathforge_core.tasks.retrieval.votes import majority_vote

PerQuery = Callable[[Ranking, int], Floats]


def mean_of(per_query: PerQuery) -> Callable[[Ranking, int], Outcomes]:
    return partial(_mean, per_query)


def hit_at(ranking: Ranking, k: int) -> Floats:
    return (ranking.found_at(k) > 0).astype(float)


def precision_at(ranking: Ranking, k: int) -> Floats:
    """Divide by ``k`` even where the list is shorter."""
    return ranking.found_at(k) / k


def average_precision_at(ranking: Ranking, k: int) -> Floats:
    """Average over the relevant hits retrieved, so a single one at rank 1 scores 1."""
    return ratio(ranking.precision_sums[:, ranking.column(k)], ranking.found_at(k))


def map_at(ranking: Ranking, k: int) -> Floats:
    """Give 0 to a list shorter than ``k``, however good its hits."""
    return average_precision_at(ranking, k) * (ranking.lengths >= k)


def ndcg_at(ranking: Ranking, k: int) -> Floats:
    """Score 0 where nothing is findable. Repeated hits can lift a value above 1."""
    ideal = np.concatenate([[0], discounts(k).cumsum()])[np.minimum(ranking.known_findable(), k)]
    return ratio(ranking.gains[:, ranking.column(k)], ideal)


def mmv_at(ranking: Ranking, k: int) -> Floats:
    """Require more than half of the hits that the list has, so a single hit is a majority."""
    return (ranking.found_at(k) > np.minimum(ranking.lengths, k) / 2).astype(float)


def _mean(per_query: PerQuery, ranking: Ranking, k: int) -> Outcomes:
    return MeanOutcomes(ranking.labels, ranking.truth, per_query(ranking, k))


def _f1(ranking: Ranking, k: int) -> Outcomes:
    return PrecisionRecallOutcomes.of(majority_vote(ranking, k), over="queried")


_pathforge_metric = partial(Metric, bounds=(0, 1), source="the definition in PathForge")

HIT = _pathforge_metric(
    "hit",
    "Hit",
    "Share of queries with a same-label hit in the top {k}.",
    mean_of(hit_at),
    family="hit",
)
PRECISION = _pathforge_metric(
    "precision",
    "Precision",
    "Same-label hits in the top {k}, divided by {k} even if the list is shorter.",
    mean_of(precision_at),
)
MAP = _pathforge_metric(
    "map",
    "mAP",
    "Mean precision at the same-label hits in the top {k}; 0 if there is none, or if the list has "
    "fewer than {k} hits.",
    mean_of(map_at),
    family="average_precision",
    lenient="map_lenient",
)
NDCG = _pathforge_metric(
    "ndcg",
    "nDCG",
    "Same-label hits in the top {k}, each weighted by 1 / log2(rank + 1), as a share of the most "
    "that the references allow; 0 if none has the query's label.",
    mean_of(ndcg_at),
)
MMV = _pathforge_metric(
    "mmv",
    "Majority vote",
    "Share of queries whose label holds more than half of the top {k} hits, or of all the hits in "
    "a shorter list.",
    mean_of(mmv_at),
    family="vote",
)
MACRO_F1 = _pathforge_metric(
    "macro_f1",
    "F1",
    "F1 of predicting the label that holds more than half of the top {k} hits, or of all the hits "
    "in a shorter list; a query with no such label is a miss.",
    _f1,
    uses_only_labels=True,
)
PATHFORGE_METRICS = HIT, PRECISION, MAP, NDCG, MMV, MACRO_F1
