"""Retrieval metrics: a ranking and a cutoff in, one value per query out."""

from collections.abc import Callable

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.outcomes import MeanOutcomes, Outcomes, VerdictOutcomes
from pathforge_core.model.ranking import Ranking, discounts
from pathforge_core.model.ratio import ratio

#: Metrics that compare with what could have been found, and so need the reference pool.
NEEDS_POOL = frozenset({"ndcg", "map_trec"})


def hit_at(ranking: Ranking, k: int) -> Floats:
    return (_found(ranking, k) > 0).astype(float)


def precision_at(ranking: Ranking, k: int) -> Floats:
    """Divide by ``k`` even where the list is shorter, as PathForge does."""
    return _found(ranking, k) / k


def map_at(ranking: Ranking, k: int) -> Floats:
    """Give 0 to a list shorter than ``k`` however good its hits, as PathForge does."""
    return map_lenient_at(ranking, k) * (ranking.lengths >= k)


def map_lenient_at(ranking: Ranking, k: int) -> Floats:
    """Average over the relevant hits retrieved, so a lone one at rank 1 scores 1."""
    return ratio(ranking.precision_sums[:, ranking.column(k)], _found(ranking, k))


def map_trec_at(ranking: Ranking, k: int) -> Floats:
    """Divide by all findable references, as trec_eval's ``map_cut`` does."""
    return ratio(ranking.precision_sums[:, ranking.column(k)], _findable(ranking))


def ndcg_at(ranking: Ranking, k: int) -> Floats:
    """Score 0 where nothing is findable. Repeated hits can lift a value above 1."""
    ideal = np.concatenate([[0], discounts(k).cumsum()])
    return ratio(ranking.gains[:, ranking.column(k)], ideal[np.minimum(_findable(ranking), k)])


def mrr_at(ranking: Ranking, k: int) -> Floats:
    return hit_at(ranking, k) / (ranking.relevant.argmax(axis=1) + 1)


def mmv_at(ranking: Ranking, k: int) -> Floats:
    """Ask for more than half of the hits there are, so a lone hit is a majority."""
    return (_found(ranking, k) > np.minimum(ranking.lengths, k) / 2).astype(float)


def plurality_at(ranking: Ranking, k: int) -> Floats:
    return plurality_vote(ranking, k).correct.astype(float)


def majority_vote(ranking: Ranking, k: int) -> Decisions:
    """Predict the label of more than half of the top ``k``. The confidence is its share."""
    return _vote(ranking, k, more_than=0.5)


def plurality_vote(ranking: Ranking, k: int) -> Decisions:
    """Predict the most frequent label of the top ``k``. The confidence is its share."""
    return _vote(ranking, k, more_than=0)


_PER_QUERY: dict[str, Callable[[Ranking, int], Floats]] = {
    "hit": hit_at,
    "precision": precision_at,
    "map": map_at,
    "ndcg": ndcg_at,
    "mmv": mmv_at,
    "map_lenient": map_lenient_at,
    "map_trec": map_trec_at,
    "mrr": mrr_at,
    "plurality": plurality_at,
}


def ranking_outcomes(ranking: Ranking, name: str, k: int) -> Outcomes:
    if name == "macro_f1":
        votes = majority_vote(ranking, k).predicted
        return VerdictOutcomes(ranking.labels, ranking.truth, votes, over="queried")
    return MeanOutcomes(ranking.labels, ranking.truth, _PER_QUERY[name](ranking, k))


def _vote(ranking: Ranking, k: int, more_than: float) -> Decisions:
    label, votes = (running[:, ranking.column(k)] for running in ranking.leaders)
    share = ratio(votes, np.minimum(ranking.lengths, k))
    # Hits are stored in 16 bits, in which arithmetic on a label's number would overflow.
    predicted = np.where(share > more_than, label.astype(np.intp), ABSTAIN)
    return Decisions(ranking.labels, ranking.truth, predicted, share)


def _found(ranking: Ranking, k: int) -> Ints:
    return ranking.found[:, ranking.column(k)]


def _findable(ranking: Ranking) -> Ints:
    if ranking.findable is None:
        raise ValueError("This metric needs the reference pool.")
    return ranking.findable
