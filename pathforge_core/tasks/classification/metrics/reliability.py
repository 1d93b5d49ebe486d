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
    "expected calibration error of the predicted label, in 15 bins; lower is better.",
    _ece,
    bounds=(0, 1),
    usual_average="micro",
    lower_is_better=True,
    prominence="leading",
    interval_caution="Noise can only add to ECE, so its confidence intervals tend to lie too "
    "high, and its tests find a difference too often.",
)
NLL = Metric(
    "nll",
    "NLL",
    "mean negative log-likelihood of the true class; lower is better.",
    _nll,
    bounds=(0, math.inf),
    usual_average="micro",
    lower_is_better=True,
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
