"""Extra spread for labels with few patients.

Two patients say little about how patients vary, and one says nothing, yet such labels weigh most
in a macro mean. Resampling alone then covers the truth far too seldom. So in each draw a rare
label also moves as if one more patient had joined it, whose deviation is borrowed from a random
patient of any label.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pathforge_core.metrics.outcomes import Outcomes
from pathforge_core.metrics.ratio import ratio
from pathforge_core.types.arrays import Floats, Ints

RARE_BELOW = 10


@dataclass(frozen=True, slots=True, eq=False)
class Loans:
    """Which unit lends to each ``rare`` label in each draw. All runs take the same loans.

    ``donors`` and ``shares`` have shape (draws, rare labels).
    """

    units: Ints
    units_per_label: Ints
    rare: Ints
    donors: Ints
    shares: Floats

    @classmethod
    def of(
        cls, truth: Ints, units: Ints, units_per_label: Ints, draws: int, rng: np.random.Generator
    ) -> Self:
        rare = np.flatnonzero((units_per_label > 0) & (units_per_label < RARE_BELOW))
        lenders = np.unique(units[units_per_label[truth] > 1])
        rare = rare if len(lenders) else rare[:0]
        shape = draws, len(rare)
        shares = rng.standard_normal(shape) / units_per_label[rare]
        return cls(units, units_per_label, rare, rng.choice(lenders, shape), shares)

    def shifts(self, run: Outcomes) -> Floats:
        """Return how far each rare label's value moves, with shape (draws, rare labels)."""
        results, sizes = run.per_sample(), self.units_per_label
        means = ratio(np.bincount(run.truth, results, len(sizes)), run.support())
        deviations = (results - means[run.truth]) * np.sqrt(ratio(sizes, (sizes - 1).clip(0)))[
            run.truth
        ]
        by_unit = np.bincount(self.units, deviations) / np.bincount(self.units)
        return by_unit[self.donors] * self.shares * run.leverage()[self.rare]
