"""The paired test that swaps whole patients between two runs, and its correction."""

import numpy as np

from pathforge_core.model.arrays import Floats
from pathforge_core.model.outcomes import Average
from pathforge_core.stats.design import Design
from pathforge_core.stats.sums import SummedOutcomes

SWAPS = 1999


def swap_p(
    first: SummedOutcomes,
    second: SummedOutcomes,
    design: Design,
    average: Average,
    rng: np.random.Generator,
) -> float:
    """Return the two-sided p of the difference, from swapping whole units between the runs."""
    change = second.by_unit(design.units) - first.by_unit(design.units)
    change = change[:, np.unique(change.nonzero()[1])]  # A unit on which both agree moves nothing.
    sums = first.sums()[:, None], second.sums()[:, None]
    observed, as_large = abs(second.value(average) - first.value(average)), 0
    for block in design.blocks(SWAPS):
        moved = first.shaped(change @ rng.integers(0, 2, (change.shape[1], block), bool))
        # Rounding keeps a count that should be 0 from coming out as 1e-16, which would count.
        swapped = (sums[0] + moved).round(9), (sums[1] - moved).round(9)
        differences = second.averaged(swapped[1], average) - first.averaged(swapped[0], average)
        as_large += int((abs(differences) >= observed - 1e-8).sum())
    return (1 + as_large) / (1 + SWAPS)


def holm(p: Floats) -> Floats:
    """Correct p-values for being tested together."""
    order = p.argsort(kind="stable")
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected
