"""Confidence intervals, ties with the best and paired differences of aligned cells."""

import numpy as np

from pathforge_core.comparison.alignment import AlignedSamples
from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem, note
from pathforge_core.model.text import count
from pathforge_core.stats.resampling import Bootstrap, Difference, generator


class CellBootstrap:
    """The confidence intervals, ties and differences of aligned cells, known by their position.

    With too few units there are none.
    """

    def __init__(self, aligned: AlignedSamples, metric: Metric) -> None:
        self.aligned, self.metric = aligned, metric
        self.paired = self._bootstrap(paired=True)
        self.has_enough_units = aligned.strata.unit_count >= metric.fewest_units

    def intervals(self) -> Floats:
        """Return the low and the high ends, with shape (2, cells)."""
        if not self.has_enough_units:
            return np.full((2, len(self.aligned.cells)), np.nan)
        return (self._bootstrap(paired=False) if self.aligned.own_rows else self.paired).intervals()

    def ties(self) -> list[bool | None]:
        """Say which cells are tied with the best, or None for each if that is unknown."""
        cells = list(range(len(self.aligned.cells)))
        if not self.has_enough_units or np.isnan(self.paired.draws).any():
            return [None] * len(cells)
        return self.paired.ties(cells, self.metric.sign).tolist()

    def draws(self) -> Floats | None:
        """Return the resamples of the cells' values, with shape (draws, cells)."""
        return self.paired.corrected_draws if self.has_enough_units else None

    def difference(self, cell: int, baseline: int) -> Difference:
        if not self.has_enough_units:
            return Difference(np.nan, np.nan, np.nan)
        cells = self.aligned.cells
        if self.aligned.are_copies(cells[cell], cells[baseline], self.metric):
            return Difference(0, 0, 1)
        return self.paired.difference(cell, baseline)

    def _bootstrap(self, *, paired: bool) -> Bootstrap:
        aligned, metric = self.aligned, self.metric
        outcomes = [aligned.cell_outcomes(cell, metric, paired=paired) for cell in aligned.cells]
        return Bootstrap.of(outcomes, aligned.strata, metric.average, metric.bounds, generator())


def too_few_units(aligned: AlignedSamples, metric: Metric) -> list[Problem]:
    """Say why a metric has no CIs on samples where other metrics have them."""
    if not 1 < aligned.strata.unit_count < metric.fewest_units:
        return []
    fewest = count(metric.fewest_units, aligned.unit)
    cause = f"{metric.title} has no CI or test on fewer than {fewest}"
    return [note("too-few-units", cause, "So few do not show how large the rare errors are.")]
