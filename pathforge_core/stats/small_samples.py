"""Small-sample correction for bootstrap intervals.

A label whose few patients are all right is all right in every draw, and a label with one patient
cannot vary at all, so the plain bootstrap is too narrow for accurate models and rare labels. The
correction adds pseudo-observations, which are imaginary patients that are all right or all wrong.
It is in the metric's own units, and needs only each sample's result.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.outcomes import Average, Outcomes
from pathforge_core.model.ratio import ratio
from pathforge_core.stats.strata import BootstrapStrata, sum_matrix

#: The number in each draw. One for every label would swamp the data if there are many labels.
PSEUDO_OBSERVATIONS = 2
#: Where runs disagree on this many of a label's units, resampling sees how far they can differ.
_ENOUGH_DISAGREEMENTS = 10


@dataclass(frozen=True, slots=True, eq=False)
class SmallSampleCorrection:
    """Shifts to add to draws. Their last axis is the runs, as in the fields that differ by run."""

    strata: BootstrapStrata
    #: Each label's weight in the metric, and its number of units.
    shares: Floats
    sizes: Ints
    #: The mean result of each cluster of ``strata``, and of each label.
    results: Floats
    means: Floats
    #: Each label's ``Outcomes.label_ranges``.
    label_ranges: Floats
    #: The highest result of a pseudo-observation; and the lowest, which is the same for all runs.
    highest: Floats
    lowest: float
    least_spread: float

    @classmethod
    def of(cls, runs: Sequence[Outcomes], strata: BootstrapStrata, average: Average) -> Self:
        support, weights = runs[0].support(), runs[0].label_weights(average)
        totals = strata.cluster_totals([run.per_sample() for run in runs])
        results = totals / np.bincount(strata.clusters)[:, None]
        means = ratio(sum_matrix(strata.labels, len(support)) @ totals, support[:, None])
        label_ranges = np.array([run.label_ranges() for run in runs]).T
        highest = np.maximum(results.max(axis=0), [run.max_loss for run in runs])
        highest[highest == 0] = 1
        sizes = strata.units_per_label(len(support))
        return cls(
            strata,
            weights / weights.sum(),
            sizes,
            results,
            means,
            label_ranges,
            highest,
            runs[0].wrong_score,
            runs[0].least_spread,
        )

    def take(self, runs: list[int]) -> Self:
        return replace(
            self,
            results=self.results[:, runs],
            means=self.means[:, runs],
            label_ranges=self.label_ranges[:, runs],
            highest=self.highest[runs],
        )

    def reduced_by_disagreement(self) -> Self:
        """Weaken each label's pseudo-observations, to nothing if the runs often disagree.

        The effective number of disagreements is Kish's. For right and wrong, it is their count.
        """
        gaps, labels = np.ptp(self.results, axis=1), self.strata.labels
        total, squares = (np.bincount(labels, each, len(self.sizes)) for each in (gaps, gaps**2))
        remaining = (1 - ratio(total**2, squares) / _ENOUGH_DISAGREEMENTS).clip(0)
        return replace(self, label_ranges=self.label_ranges * np.sqrt(remaining)[:, None])

    def single_unit_shifts(self, draws: int, rng: np.random.Generator) -> Floats:
        """Let a label with one unit vary by as much as that unit differs from the run's mean."""
        is_singleton = self.sizes[self.strata.labels] == 1
        labels = self.strata.labels[is_singleton]
        gaps = self.results[is_singleton] - self.shares @ self.means
        units, owners = np.unique(self.strata.cluster_units[is_singleton], return_inverse=True)
        sds = sum_matrix(owners, len(units)) @ (
            self.shares[labels, None] * self.label_ranges[labels] * gaps
        )
        blocks = self.strata.blocks(draws)
        return np.concatenate([rng.standard_normal((block, len(units))) @ sds for block in blocks])

    def shifts(self, draws: int, rng: np.random.Generator, *, paired: bool) -> Floats:
        """Return how far pseudo-observations move each run's metric, with shape (draws, runs).

        Labels get them in proportion to their share of the variance, and at most one in a draw.
        """
        variances = ratio(self.shares**2, self.sizes)
        edges = (PSEUDO_OBSERVATIONS * variances / variances.sum()).clip(max=1).cumsum()
        points = rng.random((draws, 1)) + np.arange(PSEUDO_OBSERVATIONS)
        labels = edges.searchsorted(points).clip(max=len(edges) - 1)
        shares = self.shares[labels] * (points < edges[-1])
        return (shares[..., None] * self.label_shifts(labels, rng, paired=paired)).sum(axis=1)

    def label_shifts(
        self, labels: Ints, rng: np.random.Generator, *, paired: bool, alone: bool = False
    ) -> Floats:
        """Return how far each of ``labels`` moves when one pseudo-observation joins it.

        By the toss of a coin, it is all wrong or all right. For ``paired`` runs each has a
        coin of its own, and the two sides are as far apart as the runs ever are on a real unit.
        Runs that agree on every unit may yet differ on the next, by as much as right from wrong.
        """
        # With an exponential weight, a perfect score's interval is near the rule of three.
        weights, means = rng.standard_exponential(labels.shape), self.means[labels]
        if paired:
            sides = rng.integers(2, size=means.shape) - 0.5
            seen = np.ptp(self.results, 1).max().round(12) or self.highest.max() - self.lowest
            results = means.mean(axis=-1, keepdims=True) + sides * max(seen, self.least_spread)
        else:
            results = np.where(rng.integers(2, size=(*labels.shape, 1)), self.highest, self.lowest)
        sizes = self.sizes[labels]
        # A label that is shown alone needs the exact pull, which is Beta(1, size).
        pulls = -np.expm1(-ratio(weights, sizes)) if alone else weights / (sizes + weights)
        return pulls[..., None] * (results - means) * self.label_ranges[labels]
