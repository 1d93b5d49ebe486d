"""Harrell's concordance index, by the rules of scikit-survival.

Two samples are comparable if one has an event before the other's time, or at the time when the
other is censored. They are concordant if that one has the higher risk, and count half if their
risks are tied.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.outcomes import Average, Outcomes
from pathforge_core.model.problem import refuse
from pathforge_core.model.ratio import ratio

#: Risks that differ by no more than this are tied.
RISK_TOLERANCE = 1e-8
#: The strata of the bootstrap.
STATUSES = ("censored", "event")
#: From this many events, or pairs, on, the index is resampled through its linear approximation.
_LINEAR_FROM_EVENTS, _LINEAR_FROM_PAIRS = 100, 2_000_000


@dataclass(frozen=True, eq=False)
class ConcordanceOutcomes(Outcomes):
    """The sums are the concordant and the comparable pairs."""

    time: Floats
    event: Flags
    risk: Floats

    def __post_init__(self) -> None:
        if not self.event.any() or self._order[self.event].min() == self._order.max():
            raise refuse(
                "no-comparable-pairs",
                "The c-index has no value, because no two samples are comparable",
                "It needs an event that another sample outlives.",
            )

    @classmethod
    def of(cls, time: Floats, event: Flags, risk: Floats) -> Self:
        return cls(STATUSES, event.astype(np.intp), time, event, risk)

    def sums(self) -> Floats:
        return self._pairs.sum(axis=1) / 2

    def averaged(self, sums: Floats, average: Average) -> Floats:
        return ratio(sums[0], sums[1], np.nan)

    def weighted_sums(self, units: Ints) -> Callable[[Floats], Floats]:
        comparable = self._order[self.event, None] < self._order
        gaps = self.risk[self.event, None] - self.risk
        concordant = comparable * np.where(abs(gaps) <= RISK_TOLERANCE, 0.5, gaps > 0)

        def weigh(weights: Floats) -> Floats:
            earlier, later = weights[units[self.event]], weights[units]
            return np.array([(earlier * (x @ later)).sum(axis=0) for x in (concordant, comparable)])

        return weigh

    def influence(self) -> Floats | None:
        events = int(self.event.sum())
        if events < _LINEAR_FROM_EVENTS and events * len(self.event) < _LINEAR_FROM_PAIRS:
            return None
        concordant, comparable = self._pairs
        return (concordant - self.value("micro") * comparable) / self.sums()[1]

    def per_sample(self) -> Floats:
        """Return the share of each sample's own pairs that are concordant."""
        return ratio(self._pairs[0], self._pairs[1], self.value("micro"))

    def label_weights(self, average: Average) -> Floats:
        return np.bincount(self.truth, self._pairs[1], len(self.labels)).astype(float)

    @cached_property
    def _order(self) -> Ints:
        """Number the times, with a censoring after the events at its time."""
        return 2 * np.unique(self.time, return_inverse=True)[1] + ~self.event

    @cached_property
    def _pairs(self) -> Floats:
        """Count each sample's concordant and comparable pairs, with shape (2, samples)."""
        order, event, risk = self._order, self.event, self.risk
        pairs = _lower_and_later(order[event], risk[event], order, risk)
        reversed_order = order.max() - order
        totals = _lower_and_later(reversed_order, -risk, reversed_order[event], -risk[event])
        totals[:, event] += pairs
        return totals


def _lower_and_later(order: Ints, risk: Floats, other_order: Ints, other_risk: Floats) -> Floats:
    """For each sample, count the others with a lower risk (ties half) among those that come later.

    Also count those that come later. Each pair is counted at the highest bit in which the two
    orders differ, which takes O(n log² n) steps.
    """
    risks = np.sort(other_risk)
    ranks, size = risks.searchsorted(other_risk), len(risks) + 1
    lower = risks.searchsorted(risk - RISK_TOLERANCE)
    lower_or_tied = risks.searchsorted(risk + RISK_TOLERANCE, "right")
    counts = np.zeros((2, len(order)))
    for bit in range(int(max(order.max(), other_order.max())).bit_length()):
        keys = np.sort((other_order.astype(np.int64) >> bit) * size + ranks)
        is_earlier = (order >> bit) % 2 == 0
        start = ((order[is_earlier].astype(np.int64) >> bit) + 1) * size
        first, below, tied, last = (
            keys.searchsorted(start + offset)
            for offset in (0, lower[is_earlier], lower_or_tied[is_earlier], size)
        )
        counts[:, is_earlier] += (below + tied) / 2 - first, last - first
    return counts
