"""Calibration metrics: how well the scores serve as probabilities."""

import math

from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.calibration import CalibrationOutcomes, losses
from pathforge_core.stats.sums import MeanOutcomes


def _ece(predictions: ClassPredictions) -> Outcomes:
    return CalibrationOutcomes.of(predictions.confident())


def _nll(predictions: ClassPredictions) -> Outcomes:
    decisions = predictions.decisions
    return MeanOutcomes(decisions.labels, decisions.truth, losses(predictions).nll, max_loss=1)


def _brier(predictions: ClassPredictions) -> Outcomes:
    decisions = predictions.decisions
    return MeanOutcomes(decisions.labels, decisions.truth, losses(predictions).brier, max_loss=1)


ECE = Metric(
    "ece",
    "ECE",
    "expected calibration error of the predicted label, in 15 equally wide bins; lower is better.",
    _ece,
    bounds=(0, 1),
    usual_average="micro",
    ignores_average=True,
    lower_is_better=True,
    prominence="leading",
)
NLL = Metric(
    "nll",
    "NLL",
    "mean negative log-likelihood of the true class; lower is better.",
    _nll,
    bounds=(0, math.inf),
    usual_average="micro",
    lower_is_better=True,
    fewest_units=20,
)
BRIER = Metric(
    "brier",
    "Brier",
    "the mean squared error of the probabilities, summed over classes, which for two classes is "
    "twice scikit-learn's; lower is better.",
    _brier,
    bounds=(0, 2),
    usual_average="micro",
    lower_is_better=True,
)
