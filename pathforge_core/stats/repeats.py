"""The mean of a metric over folds or seeds, as one result on all of their samples.

A patient then has one weight in every run that holds them, which serves disjoint folds,
overlapping splits and seeds alike.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.outcomes import Average, Outcomes


class Repeat(NamedTuple):
    outcomes: Outcomes
    #: The positions of its samples among those of all the repeats.
    rows: Ints


@dataclass(frozen=True, eq=False)
class RepeatedOutcomes(Outcomes):
    """The mean over repeats for one ``average``. The sums are the value itself."""

    repeats: tuple[Repeat, ...]
    average: Average

    @classmethod
    def of(
        cls, labels: tuple[str, ...], truth: Ints, repeats: Sequence[Repeat], average: Average
    ) -> Self:
        names = "max_loss", "wrong_score", "least_spread", "has_plain_test", "varies_prevalence"
        shared = {name: max(getattr(each.outcomes, name) for each in repeats) for name in names}
        return cls(labels, truth, tuple(repeats), average, **shared)

    def sums(self) -> Floats:
        return np.array([self._values.mean()])

    def averaged(self, sums: Floats, average: Average) -> Floats:
        return sums[0]

    def weighted_sums(self, units: Ints) -> Callable[[Floats], Floats]:
        slopes, exact = np.zeros(units.max() + 1), []
        for (outcomes, rows), value in zip(self.repeats, self._values, strict=True):
            if (influence := outcomes.influence()) is None:
                weigh_fold = outcomes.weighted_value(units[rows], self.average)
                exact.append((weigh_fold, units[rows].max(), value))
            else:
                slopes += np.bincount(units[rows], influence, len(slopes))

        def weigh(weights: Floats) -> Floats:
            # A matrix product would wake threads that then spin on the other workers' cores.
            total = self._values.sum() + np.einsum("u,ud->d", slopes, weights)
            for weigh_fold, last, value in exact:
                # In a draw that leaves a fold without a value, the fold keeps its estimate.
                total += np.nan_to_num(weigh_fold(weights[: last + 1]) - value)
            return total[None] / len(self.repeats)

        return weigh

    def per_sample(self) -> Floats:
        return self._per_sample

    def label_weights(self, average: Average) -> Floats:
        label_weights = (repeat.outcomes.label_weights(average) for repeat in self.repeats)
        return self._by_label([each / each.sum() for each in label_weights], 0)

    def largest_bias(self, units: Ints) -> float:
        return fmean(outcomes.largest_bias(units[rows]) for outcomes, rows in self.repeats)

    def largest_term(self) -> float:
        return max(repeat.outcomes.largest_term() for repeat in self.repeats)

    def label_ranges(self) -> Floats:
        return self._by_label([repeat.outcomes.label_ranges() for repeat in self.repeats], 1)

    @cached_property
    def _values(self) -> Floats:
        return np.array([repeat.outcomes.value(self.average) for repeat in self.repeats])

    @cached_property
    def _per_sample(self) -> Floats:
        rows = np.concatenate([repeat.rows for repeat in self.repeats])
        results = np.concatenate([repeat.outcomes.per_sample() for repeat in self.repeats])
        return np.bincount(rows, results) / np.bincount(rows)

    def _by_label(self, per_repeat: Sequence[Floats], absent: float) -> Floats:
        """Average over the repeats, each of which has its own list of labels."""
        named = [
            dict(zip(repeat.outcomes.labels, values.tolist(), strict=True))
            for repeat, values in zip(self.repeats, per_repeat, strict=True)
        ]
        return np.mean(
            [[values.get(label, absent) for label in self.labels] for values in named], axis=0
        )
