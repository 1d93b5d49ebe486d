"""Per-sample results, and how they add up to a metric.

Every metric here is a function of a few sums, each taken per label. Keeping the samples'
contributions apart from that function lets one piece of code give the plain value, a value
under resampling weights, or a value with patients swapped between two runs.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.decisions import ABSTAIN
from pathforge_core.model.metric import Average
from pathforge_core.model.ratio import ratio


class Tally(NamedTuple):
    """Sample ``i`` adds ``amounts[i]`` to the bin ``bins[i]``."""

    bins: Ints
    amounts: Floats


@dataclass(frozen=True, eq=False)
class Outcomes(ABC):
    """``truth`` has shape (samples,) and indexes ``labels``.

    The ``sums`` that methods take have shape (tallies, ..., bins). Any axes in the middle, such
    as one for resampling draws, carry through to the result.
    """

    labels: tuple[str, ...]
    truth: Ints
    #: How high a sample's result may well go though none is seen there: one mistake, for a loss.
    reach: float = field(default=0, kw_only=True)

    @property
    def bin_count(self) -> int:
        return len(self.labels)

    @abstractmethod
    def tallies(self) -> list[Tally]: ...

    @abstractmethod
    def per_sample(self) -> Floats:
        """Return how each sample fared by itself."""

    @abstractmethod
    def per_label(self, sums: Floats) -> Floats:
        """Return each label's value: NaN for a label that takes no part."""

    @abstractmethod
    def averaged(self, sums: Floats, average: Average) -> Floats: ...

    @abstractmethod
    def arranged(self, rows: Ints, labels: tuple[str, ...], truth: Ints, recoded: Ints) -> Self:
        """Keep ``rows``, under other ``labels``. ``recoded`` maps old codes, and -1, to new."""

    def leverage(self) -> Floats:
        """Return how far each label's value moves as its samples go from all wrong to all right."""
        return np.ones(len(self.labels))

    def is_macro(self, average: Average) -> bool:
        """Say whether this average is the plain mean of the labels' values."""
        return average == "macro"

    def sums(self) -> Floats:
        return np.array([np.bincount(*tally, self.bin_count) for tally in self.tallies()], float)

    def value(self, average: Average) -> float:
        return float(self.averaged(self.sums(), average))

    def support(self) -> Ints:
        return np.bincount(self.truth, minlength=len(self.labels))


@dataclass(frozen=True, eq=False)
class MeanOutcomes(Outcomes):
    """A metric that is the mean of one value per sample."""

    values: Floats

    def tallies(self) -> list[Tally]:
        return [Tally(self.truth, self.values), Tally(self.truth, np.ones(len(self.truth)))]

    def per_sample(self) -> Floats:
        return self.values

    def arranged(self, rows: Ints, labels: tuple[str, ...], truth: Ints, recoded: Ints) -> Self:
        return replace(self, labels=labels, truth=truth, values=self.values[rows])

    def per_label(self, sums: Floats) -> Floats:
        total, support = sums
        return ratio(total, support, np.nan)

    def averaged(self, sums: Floats, average: Average) -> Floats:
        if average == "macro":
            return mean_of_defined(self.per_label(sums))
        return self.per_label(sums.sum(axis=-1))


@dataclass(frozen=True, eq=False)
class VerdictOutcomes(Outcomes):
    """Precision, recall or F1 of one prediction per sample, which may be ``ABSTAIN``.

    ``over`` picks the labels of the macro mean: those with samples (``queried``, PathForge's
    rule), those in truth or prediction (``seen``, scikit-learn's), or all by their ``size``.
    """

    predicted: Ints
    measure: Literal["f1", "precision", "recall"] = "f1"
    over: Literal["queried", "seen", "size"] = "seen"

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

    def per_label(self, sums: Floats) -> Floats:
        right, support, chosen = sums
        takes_part = support > 0 if self.over == "queried" else support + chosen > 0
        whole = {"f1": (support + chosen) / 2, "precision": chosen, "recall": support}
        return np.where(takes_part, ratio(right, whole[self.measure]), np.nan)

    def leverage(self) -> Floats:
        right, support, chosen = self.sums()
        return np.nan_to_num(self.per_label(np.array([support, support, chosen - right + support])))

    def is_macro(self, average: Average) -> bool:
        return average == "macro" and self.over != "size"

    def averaged(self, sums: Floats, average: Average) -> Floats:
        if self.over == "size":
            weighted = np.nansum(self.per_label(sums) * sums[1], axis=-1)
            return ratio(weighted, sums[1].sum(axis=-1), np.nan)
        if average == "macro":
            return mean_of_defined(self.per_label(sums))
        return self.per_label(sums.sum(axis=-1))


def mean_of_defined(values: Floats) -> Floats:
    """Average over the last axis, leaving out NaN."""
    defined = ~np.isnan(values)
    return ratio(values.sum(axis=-1, where=defined), defined.sum(axis=-1), np.nan)
