"""95% intervals of mean ranks. ``merits`` have shape (columns, rows), and higher is better."""

import numpy as np
from scipy.stats import rankdata

from pathforge_core.model.arrays import Floats
from pathforge_core.model.outcomes import SINGLE_STRATUM
from pathforge_core.model.ratio import ratio
from pathforge_core.stats.resampling import SIGNIFICANCE_LEVEL, Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.stats.sums import MeanOutcomes


def ranks(merits: Floats) -> Floats:
    return rankdata(-merits.round(12), axis=-1)


def over_patients(merits: Floats, draws: Floats) -> Floats:
    """Return the ends, with shape (2, rows), from ``draws`` of shape (draws, columns, rows).

    A row could have any rank between the rows that are significantly better and those that are
    significantly worse, by a max-t test over all its rivals in all columns. Percentiles of the
    resampled ranks would not do: among nearly equal rows, they all crowd around the middle rank.
    """
    row_count, errors, ends = merits.shape[1], draws - merits, []
    for row in range(row_count):
        gaps = (merits - merits[:, [row]]).round(12)
        noise = abs(errors - errors[..., [row]]).round(12)
        scales = np.sqrt((noise**2).mean(axis=0))
        largest = ratio(noise, scales).max(axis=(1, 2))
        margins = scales * np.quantile(largest, 1 - SIGNIFICANCE_LEVEL)
        ends.append((1 + (gaps > margins).sum(axis=1), row_count - (gaps < -margins).sum(axis=1)))
    return np.mean(ends, axis=2).T


def over_columns(merits: Floats, rng: np.random.Generator) -> Floats:
    """Return the ends, with shape (2, rows), taking the columns as a sample of such columns."""
    size, last = merits.shape
    strata = np.zeros(size, np.intp)
    rows = [
        MeanOutcomes(SINGLE_STRATUM, strata, own, wrong_score=1, max_loss=last)
        for own in ranks(merits).T
    ]
    design = BootstrapStrata.of(strata, np.arange(size))
    return Bootstrap.of(rows, design, "micro", (1, last), rng).intervals()
