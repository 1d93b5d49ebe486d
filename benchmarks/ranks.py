"""The intervals of mean ranks, beside the percentiles of the resampled mean ranks."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.cohorts import PAIRED, Cohort
from benchmarks.timing import Line, covers, finds
from pathforge_core.model.arrays import Floats
from pathforge_core.stats.ranks import over_columns, over_patients, ranks
from pathforge_core.stats.resampling import Bootstrap, interval
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.stats.sums import MeanOutcomes

_TRIALS, _METHODS = 200, 5
#: Here a cohort's ``recall`` is a margin in standard deviations.
COHORTS = (
    Cohort("90, 60", [90, 60], 0.7, (1, 3)),
    Cohort("20, 20", [20, 20], 1.8),
    Cohort("100, 20, 4", [100, 20, 4], 1.0),
)


def measure(scratch: Path) -> Iterator[Line]:
    cases = product(COHORTS, (2, 5), (0.01, 0.15, 0.5))
    ours, percentiles = np.transpose([by_patients(*case) for case in cases])
    yield covers("The worst row's mean rank, by patients", ours, _TRIALS)
    yield finds("The same by percentiles, which are not shown", percentiles, _TRIALS)
    rates = [by_columns(*case) for case in product((2, 3, 5, 20), (0.1, 1, 3))]
    yield covers("The worst row's mean rank, by columns", rates, _TRIALS)


def by_patients(cohort: Cohort, columns: int, step: float, trials: int = _TRIALS) -> Floats:
    """Each method's margin is ``step`` below the last one's. Return the worst rows' coverage."""
    rng, strata = np.random.default_rng(9), BootstrapStrata.of(cohort.truth, cohort.units)
    true, covered = np.arange(1, _METHODS + 1), []
    margins = np.asarray(cohort.recall) - step * (true - 1)

    def column() -> Bootstrap:
        shared = np.sqrt(PAIRED) * cohort.luck(rng)
        rights = (shared + np.sqrt(1 - PAIRED) * cohort.luck(rng) + each > 0 for each in margins)
        runs = [MeanOutcomes(cohort.labels, cohort.truth, right * 1.0) for right in rights]
        return Bootstrap.of(runs, strata, "macro", (0, 1), rng)

    for _ in range(trials):
        drawn = [column() for _ in range(columns)]
        merits = np.array([each.values for each in drawn])
        draws = np.stack([each.corrected_draws for each in drawn], axis=1)
        percentiles = interval(ranks(draws).mean(axis=1), ranks(merits).mean(axis=0))
        ends = over_patients(merits, draws), percentiles
        covered.append([(low <= true) & (true <= high) for low, high in ends])
    return np.mean(covered, axis=0).min(axis=1)


def by_columns(columns: int, step: float, trials: int = _TRIALS) -> float:
    """The methods' means are ``step`` SDs apart. Return the worst row's coverage."""
    rng, means = np.random.default_rng(9), step * np.arange(_METHODS)
    true = ranks(rng.normal(means, size=(100_000, _METHODS))).mean(axis=0)
    ends = [over_columns(rng.normal(means, size=(columns, _METHODS)), rng) for _ in range(trials)]
    low, high = np.stack(ends, axis=1)
    return float(((low <= true) & (true <= high)).mean(axis=0).min())
