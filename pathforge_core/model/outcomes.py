"""A metric's result for each sample of a run, from which its value follows under any weights."""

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
    """What a ``Metric`` computes from a run, and all that the bootstrap needs.

    A new metric seldom needs a subclass: see ``MeanOutcomes`` for a mean over samples, and
    ``stats.functions`` for any other function of the true and predicted values.

    A value is computed in two steps. Sample weights give ``sums``, of shape (kinds, ..., bins),
    and ``averaged`` turns those into the value. Axes in the middle, such as one for the bootstrap
    draws, are kept. Every array field has one entry per sample.
    """

    #: The strata of the bootstrap: the classes, or ``SINGLE_STRATUM`` if the task has none.
    labels: tuple[str, ...]
    #: Each sample's index in ``labels``.
    truth: Ints
    #: The value of the worst pseudo-observation, for a loss, unless a real patient's is higher.
    max_loss: float = field(default=0, kw_only=True)
    #: The result of a pseudo-observation that is all wrong.
    wrong_score: float = field(default=0, kw_only=True)
    #: The least by which two runs' results can differ on a pseudo-observation. It is for a metric
    #: in which a sample also changes the results of others.
    least_spread: float = field(default=0, kw_only=True)
    #: Whether a difference needs pseudo-observations only at its end that is further from 0.
    has_plain_test: bool = field(default=False, kw_only=True)
    #: Whether the bootstrap varies the classes' sizes too.
    varies_prevalence: bool = field(default=False, kw_only=True)
    #: A sentence that is shown with this run's value, such as on the classes that it leaves out.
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
    def averaged(self, sums: Floats, average: Average) -> Floats:
        """Return the metric's value from the sums."""

    @abstractmethod
    def per_sample(self) -> Floats:
        """Return each sample's own result, such as 1 if it is right and 0 if it is wrong."""

    def per_label(self, sums: Floats) -> Floats:
        """Return each label's value: NaN for a label that has none."""
        return np.full((*sums.shape[1:-1], len(self.labels)), np.nan)

    def label_weights(self, average: Average) -> Floats:
        """Return each label's weight in the average, on any scale."""
        return self.support().astype(float)

    def label_ranges(self) -> Floats:
        """Return how far each label's value moves as its samples go from all wrong to all right."""
        return np.ones(len(self.labels))

    def influence(self) -> Floats | None:
        """Return the value's derivative by each sample's weight, if it is nearly linear in them.

        The bootstrap then uses this in place of ``weighted_sums``. Only a slow metric needs it.
        """
        return None

    def largest_bias(self, units: Ints) -> float:
        """Return how far noise may have lifted the value, where the bootstrap cannot tell."""
        return 0

    def largest_term(self) -> float:
        """Return the largest of the values that the metric averages, if it is such a mean."""
        return -np.inf

    def arranged(self, rows: Ints, labels: tuple[str, ...], truth: Ints, recoded: Ints) -> Self:
        """Keep ``rows``, with new ``labels``. ``recoded`` maps the old codes, and -1, to new."""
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
