"""Metrics that are written as a plain function ``f(y_true, y_pred, sample_weight)``.

The function returns one number, which is NaN if the metric is undefined. A weight of 2 must mean
the same as listing the sample twice, because the bootstrap merges equal samples and calls the
function once for each draw. Weights can be 0 or fractional.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.decisions import ABSTAIN
from pathforge_core.model.outcomes import SINGLE_STRATUM, Average, Outcomes
from pathforge_core.model.ratio import ratio
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.sums import SummedOutcomes, Tally

MetricFunction = Callable[[NDArray[Any], NDArray[Any], Floats], float]


def from_labels(function: MetricFunction) -> Callable[[ClassPredictions], Outcomes]:
    """Make a classifier metric's ``measure`` from a function of true and predicted labels.

    Both are integer arrays with shape (samples,) that number the run's classes from 0. A sample
    without a prediction has -1. ``Metric`` has an example.
    """

    def measure(predictions: ClassPredictions) -> Outcomes:
        decisions = predictions.decisions
        truth = decisions.truth
        return _LabelOutcomes(decisions.labels, truth, truth, decisions.predicted, function)

    return measure


def from_means(
    function: Callable[..., Floats], *terms: Floats, losses: Floats | float = 0, sign: int = 1
) -> Outcomes:
    """Make the outcomes of a metric that is a function of the means of ``terms``.

    Each term has shape (samples,), and ``function`` gets their means in arrays of any one shape.
    All draws are then computed at once, which is much faster than ``from_values``. For
    pseudo-observations, give ``losses``: how far each sample moves the metric towards ``sign``,
    times the number of samples, and counted from the best sample possible.
    """
    strata = np.zeros(len(terms[0]), np.intp)
    arrays = np.column_stack(terms), np.broadcast_to(losses, len(strata))
    return _MeansOutcomes(SINGLE_STRATUM, strata, *arrays, sign, function)


def from_values(function: MetricFunction) -> Callable[[Floats, Floats], Outcomes]:
    """Make the ``measure(y_true, y_pred)`` of a task without classes.

    Each array has shape (samples,), or (samples, columns) as for a time and an event. The
    intervals come from the bootstrap alone: no pseudo-observation is all right or all wrong here.
    """

    def measure(y_true: Floats, y_pred: Floats) -> Outcomes:
        strata = np.zeros(len(y_true), np.intp)
        return FunctionOutcomes(SINGLE_STRATUM, strata, y_true, y_pred, function)

    return measure


@dataclass(frozen=True, eq=False)
class FunctionOutcomes(Outcomes):
    """The sums are the metric's value itself."""

    y_true: NDArray[Any]
    y_pred: NDArray[Any]
    function: MetricFunction

    def sums(self) -> Floats:
        return np.array([self.function(self.y_true, self.y_pred, np.ones(len(self.truth)))])

    def weighted_sums(self, units: Ints) -> Callable[[Floats], Floats]:
        from scipy import sparse

        y_true, y_pred, merged = self._distinct()
        counts = sparse.csr_array((np.ones(len(units)), (merged, units)))
        return lambda weights: np.array(
            [[self.function(y_true, y_pred, draw) for draw in (counts @ weights).T.copy()]]
        )

    def averaged(self, sums: Floats, average: Average) -> Floats:
        return sums[0]

    def per_sample(self) -> Floats:
        return np.zeros(len(self.truth))

    def label_ranges(self) -> Floats:
        return np.zeros(len(self.labels))

    def _distinct(self) -> tuple[NDArray[Any], NDArray[Any], Ints]:
        """Return the distinct pairs of truth and prediction, and each sample's index among them."""
        pairs = np.column_stack([self.y_true, self.y_pred])
        _, first, merged = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
        return self.y_true[first], self.y_pred[first], merged.ravel()


@dataclass(frozen=True, eq=False)
class _LabelOutcomes(FunctionOutcomes):
    """A prediction is right or wrong, so the small-sample correction applies."""

    def per_sample(self) -> Floats:
        return (self.y_true == self.y_pred).astype(float)

    def label_ranges(self) -> Floats:
        """Measure it by adding one sample to each label, first a right one and then a wrong one.

        The wrong one is predicted as the largest of the other classes. Among equally large ones
        it takes the most often predicted, so that the order of a file's columns does not matter.
        """
        y_true, y_pred, merged = self._distinct()
        weights, support = np.append(np.bincount(merged), 1.0), self.support()
        sizes = np.bincount(self.y_true)
        times_predicted = np.bincount(self.y_pred[self.y_pred != ABSTAIN], minlength=len(sizes))
        largest = [*np.lexsort((-times_predicted[: len(sizes)], -sizes))[:2], ABSTAIN]
        changes = np.zeros(len(self.labels))
        for label, row in zip(*np.unique(self.truth, return_index=True), strict=True):
            code = self.y_true[row]
            right, wrong = (
                self.function(np.append(y_true, code), np.append(y_pred, predicted), weights)
                for predicted in (code, next(other for other in largest if other != code))
            )
            changes[label] = right - wrong
        shares = self.label_weights("micro") / self.label_weights("micro").sum()
        return ratio(np.nan_to_num(changes) * (support + 1), shares)


@dataclass(frozen=True, eq=False)
class _MeansOutcomes(SummedOutcomes):
    #: Shape (samples, terms).
    terms: Floats
    losses: Floats
    sign: int
    function: Callable[..., Floats]

    def tallies(self) -> list[Tally]:
        return [Tally(self.truth, each) for each in (np.ones(len(self.truth)), *self.terms.T)]

    def averaged(self, sums: Floats, average: Average) -> Floats:
        size, *totals = sums.sum(axis=-1)
        return self.function(*(ratio(total, size, np.nan) for total in totals))

    def per_sample(self) -> Floats:
        return self.losses

    def label_ranges(self) -> Floats:
        return np.full(len(self.labels), self.sign * float(self.losses.any()))
