"""The mean of ROC curves over runs and classes, with its pointwise 95% band."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.ratio import mean_of_defined
from pathforge_core.stats.curves import CurveOutcomes, Steps
from pathforge_core.stats.resampling import DRAWS, interval
from pathforge_core.stats.strata import BootstrapStrata

#: The false positive rates at which curves are averaged and resampled.
RATES = np.linspace(0, 1, 201)


class RunCurves(NamedTuple):
    outcomes: CurveOutcomes
    #: The positions of its samples among those of all the runs.
    rows: Ints
    #: The classes whose curves are averaged.
    labels: list[int]


def roc_band(
    runs: Sequence[RunCurves], strata: BootstrapStrata, rng: np.random.Generator
) -> Floats:
    """Return the sensitivities and the band's two ends, with shape (3, rates).

    Resampling cannot move a curve where it has reached 1, or beyond the highest negative. So a
    positive and a negative pseudo-observation join each draw, scored above or below all others.
    """
    units = [strata.units[run.rows] for run in runs]
    steps_under = [run.outcomes.weighted_steps(own) for run, own in zip(runs, units, strict=True)]
    # Seeds on the same patients share their negative's weight, and disjoint folds do not.
    folds = np.unique([own.min() for own in units], return_inverse=True)[1]
    label_count = len(runs[0].outcomes.labels)
    positives = strata.units_per_label(label_count)
    negatives = [
        {at: len(np.unique(own[run.outcomes.truth != at])) for at in run.labels}
        for run, own in zip(runs, units, strict=True)
    ]

    def curves(weights: Floats, strength: float) -> Floats:
        """Map weights with shape (draws, units) to sensitivities with shape (draws, rates)."""
        shape, means = (len(weights), 1), []
        is_found, is_alarm = rng.integers(2, size=(2, *shape))
        # The classes share one positive. The top negative biases each curve, so each gets one.
        found = strength * rng.gamma(1 / len(runs[0].labels), size=(label_count, *shape))
        alarms = strength * rng.standard_exponential((folds.max() + 1, *shape))
        for under, own, sizes, alarm in zip(
            steps_under, units, negatives, alarms[folds], strict=True
        ):
            by_class = []
            for at, steps in under(np.ascontiguousarray(weights.T[: own.max() + 1])):
                if at in sizes:
                    recalls = _at_rates(steps, RATES + (RATES - is_alarm) * alarm / sizes[at])
                    pull = found[at] / (positives[at] + found[at]) * (RATES < 1)
                    by_class.append(recalls + pull * (is_found - recalls))
            means += [mean_of_defined(np.stack(by_class, axis=-1))] if by_class else []
        return mean_of_defined(np.stack(means, axis=-1))

    (recall,) = curves(np.ones((1, strata.unit_count)), strength=0)
    draws = np.concatenate([curves(each, strength=1) for each in strata.weights(rng, DRAWS)])
    ends = interval(draws, recall) if strata.can_vary else np.full((2, len(RATES)), np.nan)
    return np.array([recall, *ends])


def _at_rates(steps: Steps, rates: Floats) -> Floats:
    fprs, recalls = steps.roc()
    return np.array([np.interp(*each) for each in zip(rates, fprs.T, recalls.T, strict=True)])
