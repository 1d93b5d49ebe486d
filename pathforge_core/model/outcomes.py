"""How each sample fared under a metric, and what that comes to under any weights."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, replace
from typing import Literal, Self

import numpy as np

from pathforge_core.model.arrays import Floats, Ints

#: The lowest and the highest value that a metric can have.
Bounds = tuple[float, float]
Average = Literal["macro", "micro"]
AVERAGES: tuple[Average, ...] = ("macro", "micro")
#: The ``labels`` of samples that have no classes, and are resampled all together.
SINGLE_STRATUM = ("all",)


@dataclass(frozen=True, eq=False)
class Outcomes(ABC):
    """``truth`` indexes ``labels``. It, and every other array field, has one entry per sample.

    A value comes in two steps: weights give ``sums``, of shape (kinds, ..., bins), and those give
    the value. Any axes in the middle, such as one for resampling draws, carry through.
    """

    labels: tuple[str, ...]
    truth: Ints
    #: How high a sample's result may well go though none is seen there: one mistake, for a loss.
    max_loss: float = field(default=0, kw_only=True)
    #: The result of a sample that is all wrong.
    wrong_score: float = field(default=0, kw_only=True)
    #: What a reader must be told about this run's value, such as the classes that it leaves out.
    remark: str = field(default="", kw_only=True)
    #: What the metric took from the run, such as a positive class. Compared runs must agree on it.
    variant: Hashable = field(default=None, kw_only=True)

    @abstractmethod
    def sums(self) -> Floats:
        """Return the sums with every sample counted once."""

    @abstractmethod
    def weighted_sums(self, units: Ints) -> Callable[[Floats], Floats]:
        """Return the sums as a function of weights, of shape (units, draws).

        ``units`` numbers each sample's unit, such as its patient, from 0.
        """

    @abstractmethod
    def averaged(self, sums: Floats, average: Average) -> Floats: ...

    @abstractmethod
    def per_sample(self) -> Floats:
        """Return how each sample fared by itself."""

    def per_label(self, sums: Floats) -> Floats:
        """Return each label's value: NaN for a label that has none."""
        return np.full((*sums.shape[1:-1], len(self.labels)), np.nan)

    def parts(self, average: Average) -> Floats:
        """Return each label's weight in the average, on any scale."""
        return self.support().astype(float)

    def leverage(self) -> Floats:
        """Return how far each label's value moves as its samples go from all wrong to all right."""
        return np.ones(len(self.labels))

    def influence(self) -> Floats | None:
        """Return how far the value moves with each sample's weight, where a line fits that well.

        Only a metric whose ``weighted_sums`` is slow needs it.
        """
        return None

    def largest_term(self) -> float:
        """Return the largest of the values that the metric averages, if it is such a mean."""
        return -np.inf

    def arranged(self, rows: Ints, labels: tuple[str, ...], truth: Ints, recoded: Ints) -> Self:
        """Keep ``rows``, under other ``labels``. ``recoded`` maps old codes, and -1, to new."""
        values = ((each.name, getattr(self, each.name)) for each in fields(self))
        kept = {name: value[rows] for name, value in values if isinstance(value, np.ndarray)}
        return replace(self, **kept | {"labels": labels, "truth": truth})  # type: ignore[arg-type]

    def value(self, average: Average) -> float:
        return float(self.averaged(self.sums(), average))

    def weighted_value(self, units: Ints, average: Average) -> Callable[[Floats], Floats]:
        """Return the value as a function of weights, from shape (units, draws) to (draws,)."""
        if (influence := self.influence()) is None:
            sums = self.weighted_sums(units)
            return lambda weights: self.averaged(sums(weights), average)
        value, slopes = self.value(average), np.bincount(units, influence)
        # A matrix product would wake threads that then spin on the other workers' cores.
        return lambda weights: value + np.einsum("u,ud->d", slopes, weights)

    def averages(self) -> tuple[float, float]:
        """Return the macro and the micro value."""
        sums = self.sums()
        return float(self.averaged(sums, "macro")), float(self.averaged(sums, "micro"))

    def support(self) -> Ints:
        return np.bincount(self.truth, minlength=len(self.labels))
