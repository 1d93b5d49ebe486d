"""Confidence intervals, ties with the best and paired differences of aligned cells."""

from collections.abc import Iterable, Sequence

import numpy as np

from pathforge_core.comparison.alignment import (
    AlignedSamples,
)
from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import Problem, note
from pathforge_core.model.text import count
from pathforge_core.stats.resampling import Bootstrap, Difference, generator


class CellBootstrap:
    """The confidence intervals, ties and differences of aligned cells, known by their position.

    With too few units there are none.
    """

    def __init__(self, aligned: AlignedSamples, metric: Metric) -> None:
        self.aligned, self.metric = aligned, metric
        self.outcomes = [aligned.cell_outcomes(cell, metric) for cell in aligned.cells]
        self.paired = self._bootstrap(self.outcomes)
        self.has_enough_units = aligned.strata.unit_count >= metric.fewest_units

    def intervals(self) -> Floats:
        """Return the low and the high ends, with shape (2, cells)."""
        aligned = self.aligned
        if not self.has_enough_units:
            return np.full((2, len(aligned.cells)), np.nan)
        if not aligned.own_rows:
            return self.paired.intervals()
        alone = [aligned.cell_outcomes(cell, self.metric, paired=False) for cell in aligned.cells]
        return self._bootstrap(alone).intervals()

    def ties(self, cells: Iterable[int]) -> dict[int, bool]:
        """Say which of some cells are tied with their best. It is empty if that is unknown."""
        if not self.has_enough_units or np.isnan(self.paired.draws).any():
            return {}
        all_cells = list(cells)
        return dict(
            zip(all_cells, self.paired.ties(all_cells, self.metric.sign).tolist(), strict=True)
        )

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

    def _bootstrap(self, outcomes: Sequence[Outcomes]) -> Bootstrap:
        strata, metric = self.aligned.strata, self.metric
        return Bootstrap.of(outcomes, strata, metric.average, metric.bounds, generator())


def too_few_units(aligned: AlignedSamples, metric: Metric) -> list[Problem]:
    """Say why a metric has no CIs on samples where other metrics have them."""
    if not 1 < aligned.strata.unit_count < metric.fewest_units:
        return []
    fewest = count(metric.fewest_units, aligned.unit)
    cause = f"{metric.title} has no CI or test on fewer than {fewest}"
    return [note("too-few-units", cause, "So few do not show how large the rare errors are.")]
