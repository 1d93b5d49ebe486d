"""The temperature that minimises the negative log-likelihood.

With b = 1/T the NLL is convex in b. Its slope is the mean of (expected logit - true logit), and
its curvature the mean variance of the logit, so one pass gives a Newton step. The third
moment comes almost free, and with it Halley's correction, which saves a pass or two.
"""

import math
from typing import NamedTuple

import numpy as np

from pathforge_core.model.problem import refuse
from pathforge_core.model.scores import ClassPredictions

#: The error is about the cube of the last relative step, so this tolerance leaves about 1e-9.
_LAST_STEP = 1e-3
_MAX_STEPS = 200
#: For larger inputs, the starting point is first fitted on a sample of this many scores.
_SAMPLED_CELLS = 2_000_000


class TemperatureFit(NamedTuple):
    """``temperature`` is NaN where no finite optimum exists, and ``reason`` then says why."""

    temperature: float
    reason: str = ""

    @property
    def usable(self) -> float:
        """The temperature, or 1 where there is none."""
        return 1.0 if self.reason else self.temperature


def fit_temperature(predictions: ClassPredictions) -> TemperatureFit:
    if reason := _why_unbounded(predictions):
        return TemperatureFit(math.nan, f"No finite optimum exists: {reason}")
    stride = len(predictions) * predictions.all_scores().class_count // _SAMPLED_CELLS
    start = 1.0
    if stride >= 4 and len(predictions) > 4 * stride:
        start = fit_temperature(predictions.take(np.arange(0, len(predictions), stride))).usable
    return TemperatureFit(1 / _minimise(predictions, 1 / start))


def _why_unbounded(predictions: ClassPredictions) -> str:
    """Return why the NLL has no finite minimum, or "". This needs only its slope at both ends."""
    slope_at_zero, slope_at_infinity, spread = 0.0, 0.0, 0.0
    for span, block in predictions.all_scores().blocks():
        logits = block.logits()
        of_truth = logits[np.arange(len(logits)), predictions.decisions.truth[span]].sum()
        mean = logits.sum() / block.class_count
        slope_at_zero += mean - of_truth
        slope_at_infinity -= of_truth
        spread -= mean
    if slope_at_zero >= -1e-12 * spread:
        return "the scores are no better than chance, so the NLL keeps falling as T grows."
    if slope_at_infinity <= 0:
        return "every true class has the top score, so the NLL keeps falling as T goes to 0."
    return ""


def _minimise(predictions: ClassPredictions, inverse: float) -> float:
    low, high = 0.0, math.inf
    for _ in range(_MAX_STEPS):
        slope, curvature, skew = _derivatives(predictions, inverse)
        step = -slope / curvature if curvature > 0 else math.inf
        if abs(step * skew) < curvature:
            step /= 1 + step * skew / curvature / 2
        if abs(step) <= _LAST_STEP * inverse and abs(slope) * inverse < _LAST_STEP:
            return inverse + step
        low, high = (inverse, high) if slope < 0 else (low, inverse)
        # If the Newton step leaves the bracket or is too large, bisect on a log scale instead.
        floor, ceiling = max(low, inverse / 16), min(high, inverse * 16)
        inverse = inverse + step if floor < inverse + step < ceiling else math.sqrt(floor * ceiling)
    raise refuse(
        "not-converged",
        "The temperature did not converge",
        "Please report this, with the run's file.",
    )


def _derivatives(predictions: ClassPredictions, inverse: float) -> list[float]:
    """Return the first three derivatives of the mean NLL."""
    sums = np.zeros(3)
    for span, block in predictions.all_scores().blocks():
        logits = block.logits()
        weights = inverse * logits
        totals = np.exp(weights, out=weights).sum(axis=1)
        mean = np.vecdot(weights, logits) / totals
        weights *= logits
        second = np.vecdot(weights, logits) / totals
        weights *= logits
        third = np.vecdot(weights, logits) / totals
        of_truth = logits[np.arange(len(logits)), predictions.decisions.truth[span]]
        moments = (mean - of_truth, second - mean**2, third - mean * (3 * second - 2 * mean**2))
        sums += np.sum(moments, axis=1)
    return (sums / len(predictions)).tolist()
