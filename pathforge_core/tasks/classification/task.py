"""Classifier metrics, and a retrieval run seen as a classifier."""

import numpy as np

from pathforge_core.model.decisions import Decisions
from pathforge_core.model.outcomes import MeanOutcomes, Outcomes, VerdictOutcomes
from pathforge_core.model.ranking import NO_HIT, Ranking
from pathforge_core.model.scores import Forecast, Scores
from pathforge_core.stats.calibration import CalibrationOutcomes, losses
from pathforge_core.tasks.retrieval.votes import plurality_vote


def forecast_outcomes(forecast: Forecast, name: str) -> Outcomes:
    decisions = forecast.decisions
    labelled = decisions.labels, decisions.truth
    match name:
        case "ece":
            return CalibrationOutcomes(*labelled, forecast.confident())
        case "nll" | "brier":
            return MeanOutcomes(*labelled, getattr(losses(forecast), name))
        case "accuracy":
            return MeanOutcomes(*labelled, decisions.correct.astype(float))
        case "macro_f1":
            return VerdictOutcomes(*labelled, decisions.predicted)
        case "weighted_f1":
            return VerdictOutcomes(*labelled, decisions.predicted, over="size")
        case "macro_precision":
            return VerdictOutcomes(*labelled, decisions.predicted, "precision")
        case "macro_recall":
            return VerdictOutcomes(*labelled, decisions.predicted, "recall")
    raise ValueError(f"No classifier metric {name!r}.")


def vote_forecast(ranking: Ranking, k: int) -> Forecast:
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
    return Forecast(decisions, Scores(shares, "probabilities", np.arange(len(hits))))
