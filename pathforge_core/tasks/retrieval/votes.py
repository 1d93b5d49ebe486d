"""Turning a query's hits into a predicted label and a score for each label, by voting."""

import numpy as np

from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.ranking import NO_HIT, Ranking
from pathforge_core.model.ratio import ratio
from pathforge_core.model.scores import ClassPredictions, Scores


def majority_vote(ranking: Ranking, k: int) -> Decisions:
    """Predict the label of more than half of the hits that the top ``k`` has, if there is one."""
    return _vote(ranking, k, more_than=0.5)


def plurality_vote(ranking: Ranking, k: int) -> Decisions:
    """Predict the most frequent label of the top ``k``. The confidence is its share."""
    return _vote(ranking, k, more_than=0)


def vote_predictions(ranking: Ranking, k: int) -> ClassPredictions:
    """Score each of C labels as (its votes + 1/C) / (hits + 1), and predict the plurality.

    That is close to the share of the votes but never 0, so a temperature can be fitted.
    """
    hits, classes = ranking.hits[:, :k], len(ranking.labels)
    queries, ranks = np.nonzero(hits != NO_HIT)
    shares = np.ones((len(hits), classes))
    np.add.at(shares, (queries, hits[queries, ranks]), classes)
    # Whole numbers are divided once, so a score that is exactly 0.7 passes a threshold of 0.7.
    shares /= shares.sum(axis=1, keepdims=True)
    winners = plurality_vote(ranking, k).predicted
    decisions = Decisions(ranking.labels, ranking.truth, winners, shares.max(axis=1))
    return ClassPredictions(decisions, Scores(shares, "probabilities", np.arange(len(hits))))


def _vote(ranking: Ranking, k: int, more_than: float) -> Decisions:
    label, votes = (running[:, ranking.column(k)] for running in ranking.leaders)
    share = ratio(votes, np.minimum(ranking.lengths, k))
    # Hits are stored in 16 bits, in which arithmetic on a label's number would overflow.
    predicted = np.where(share > more_than, label.astype(np.intp), ABSTAIN)
    return Decisions(ranking.labels, ranking.truth, predicted, share)
