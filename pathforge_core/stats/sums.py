"""Metrics that are a function of a few sums over the samples.

Such sums are linear in the weights, so a sparse product resamples them.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.outcomes import Average, Outcomes
from pathforge_core.model.ratio import mean_of_defined, ratio


class Tally(NamedTuple):
    """Sample ``i`` adds ``amounts[i]`` to the bin ``bins[i]``."""

    bins: Ints
    amounts: Floats


@dataclass(frozen=True, eq=False)
class SummedOutcomes(Outcomes):
    @property
    def bin_count(self) -> int:
        return len(self.labels)

    @abstractmethod
    def tallies(self) -> list[Tally]: ...

    def sums(self) -> Floats:
        return np.array([np.bincount(*tally, self.bin_count) for tally in self.tallies()], float)

    def weighted_sums(self, units: Ints) -> Callable[[Floats], Floats]:
        from scipy import sparse

        tallies, bins = self.tallies(), self.bin_count
        rows = [turn * bins + each.bins.astype(np.intp) for turn, each in enumerate(tallies)]
        amounts = np.concatenate([tally.amounts for tally in tallies])
        cells = np.concatenate(rows), np.tile(units, len(tallies))
        by_unit = sparse.csr_array((amounts, cells), shape=(len(tallies) * bins, units.max() + 1))
        return lambda weights: (by_unit @ weights).reshape(len(tallies), bins, -1).swapaxes(1, 2)


@dataclass(frozen=True, eq=False)
class MeanOutcomes(SummedOutcomes):
    """A metric that is the mean of ``values``, which has shape (samples,)."""

    values: Floats

    def tallies(self) -> list[Tally]:
        return [Tally(self.truth, self.values), Tally(self.truth, np.ones(len(self.truth)))]

    def per_sample(self) -> Floats:
        return self.values

    def largest_term(self) -> float:
        return float(self.values.max())

    def per_label(self, sums: Floats) -> Floats:
        total, support = sums
        return ratio(total, support, np.nan)

    def label_weights(self, average: Average) -> Floats:
        return _label_weights(self.support(), equal=average == "macro")

    def averaged(self, sums: Floats, average: Average) -> Floats:
        if average == "macro":
            return mean_of_defined(self.per_label(sums))
        return self.per_label(sums.sum(axis=-1))


@dataclass(frozen=True, eq=False)
class CountedOutcomes(SummedOutcomes):
    """The sums are each label's true positives, its samples and its predictions."""

    predicted: Ints

    @classmethod
    def of(cls, decisions: Decisions, **settings: Any) -> Self:
        return cls(decisions.labels, decisions.truth, decisions.predicted, **settings)

    def tallies(self) -> list[Tally]:
        return [
            Tally(self.truth, self.per_sample()),
            Tally(self.truth, np.ones(len(self.truth))),
            Tally(self.predicted.clip(0), (self.predicted != ABSTAIN).astype(float)),
        ]

    def per_sample(self) -> Floats:
        return (self.predicted == self.truth).astype(float)

    def arranged(self, rows: Ints, labels: tuple[str, ...], truth: Ints, recoded: Ints) -> Self:
        return replace(self, labels=labels, truth=truth, predicted=recoded[self.predicted[rows]])


@dataclass(frozen=True, eq=False)
class PrecisionRecallOutcomes(CountedOutcomes):
    """Precision, recall or F1 of one prediction per sample, which may be ``ABSTAIN``.

    ``over`` picks the labels of the macro mean: those with samples (``queried``, PathForge's
    rule), those in truth or prediction (``seen``, scikit-learn's), or all by their ``size``.
    """

    measure: Literal["f1", "precision", "recall"] = "f1"
    over: Literal["queried", "seen", "size"] = "seen"

    def per_label(self, sums: Floats) -> Floats:
        true_positives, support, predictions = sums
        is_included = support > 0 if self.over == "queried" else support + predictions > 0
        denominators = {
            "f1": (support + predictions) / 2,
            "precision": predictions,
            "recall": support,
        }
        return np.where(is_included, ratio(true_positives, denominators[self.measure]), np.nan)

    def weighted_value(self, units: Ints, average: Average) -> Callable[[Floats], Floats]:
        """Stretch the resamples of macro precision, which vary too little in small classes.

        Each further false prediction lowers a class's precision by less than the one before. The
        data vary by having one or not, and the resamples also by repeating it.
        """
        weigh = super().weighted_value(units, average)
        if (self.measure, average) != ("precision", "macro"):
            return weigh
        labels = np.unique(np.column_stack([self.truth, units]), axis=0)[:, 0]
        sizes, value = np.unique(labels, return_counts=True)[1], self.value(average)
        stretch = 1 + np.mean(1 / (sizes + 1))
        return lambda weights: value + stretch * (weigh(weights) - value)

    def label_ranges(self) -> Floats:
        true_positives, support, predictions = self.sums()
        return np.nan_to_num(
            self.per_label(np.array([support, support, predictions - true_positives + support]))
        )

    def label_weights(self, average: Average) -> Floats:
        return _label_weights(self.support(), equal=average == "macro" and self.over != "size")

    def averaged(self, sums: Floats, average: Average) -> Floats:
        if self.over == "size":
            weighted = np.nansum(self.per_label(sums) * sums[1], axis=-1)
            return ratio(weighted, sums[1].sum(axis=-1), np.nan)
        if average == "macro":
            return mean_of_defined(self.per_label(sums))
        return self.per_label(sums.sum(axis=-1))


def _label_weights(support: Ints, *, equal: bool) -> Floats:
    return (support > 0 if equal else support).astype(float)
