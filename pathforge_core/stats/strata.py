"""The stratified bootstrap of whole units, such as patients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.ratio import ratio

_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, slots=True, eq=False)
class BootstrapStrata:
    """A cohort's units and strata. A cluster is one unit's samples of one label.

    ``units`` and ``clusters`` have shape (samples,) and count from 0. ``cluster_units`` and
    ``labels`` have an entry for each cluster, and ``stratum_of_unit`` for each unit.
    """

    units: Ints
    clusters: Ints
    cluster_units: Ints
    labels: Ints
    stratum_of_unit: Ints

    @classmethod
    def of(cls, truth: Ints, units: Ints) -> Self:
        """Stratify by label. Units with several labels form one more stratum."""
        unit_count, label_count = int(units.max()) + 1, int(truth.max()) + 1
        pairs, clusters = np.unique(
            units.astype(np.int64) * label_count + truth, return_inverse=True
        )
        cluster_units, labels = np.divmod(pairs, label_count)
        stratum_of_unit = np.empty(unit_count, np.intp)
        stratum_of_unit[cluster_units] = labels
        stratum_of_unit[np.bincount(cluster_units) > 1] = label_count
        # If that leaves a unit alone in its label's stratum, it joins them so that it can vary.
        is_alone = (np.bincount(stratum_of_unit)[stratum_of_unit] == 1) & (
            np.bincount(labels, minlength=label_count + 1)[stratum_of_unit] > 1
        )
        stratum_of_unit[is_alone] = label_count
        return cls(units, clusters, cluster_units, labels, stratum_of_unit)

    @property
    def unit_count(self) -> int:
        return len(self.stratum_of_unit)

    @property
    def can_vary(self) -> bool:
        return self.unit_count > 1

    def units_per_label(self, label_count: int) -> Ints:
        return np.bincount(self.labels, minlength=label_count)

    def cluster_totals(self, runs: Sequence[Floats]) -> Floats:
        """Add up each run's values of the samples, into shape (clusters, runs)."""
        return np.array([np.bincount(self.clusters, values) for values in runs], float).T

    def weights(self, rng: np.random.Generator, draws: int) -> Iterator[Floats]:
        """Yield blocks of shape (draws, units): how often each unit counts.

        A stratum of n units draws n - 1 and weights them by n / (n - 1). Drawing n would
        understate the spread, badly so for a label with few patients.
        """
        order = self.stratum_of_unit.argsort(kind="stable")
        sizes = np.bincount(self.stratum_of_unit)
        picks = np.where(sizes > 1, sizes - 1, sizes)
        stratum = np.repeat(np.arange(len(sizes)), picks)
        first, scale = (sizes.cumsum() - sizes)[stratum], ratio(sizes, picks)[self.stratum_of_unit]
        for block in self.blocks(draws):
            drawn = order[first + (rng.random((block, len(stratum))) * sizes[stratum]).astype(int)]
            drawn += np.arange(block)[:, None] * len(order)
            yield (
                np.bincount(drawn.ravel(), minlength=block * len(order)).reshape(block, -1) * scale
            )

    def with_random_sizes(self, weights: Floats, rng: np.random.Generator) -> Floats:
        """Scale each stratum of a block of ``weights``, as its size varies between cohorts."""
        sizes = np.bincount(self.stratum_of_unit).clip(1)
        scales = rng.standard_gamma(sizes, (len(weights), len(sizes))) / sizes
        return weights * scales[:, self.stratum_of_unit]

    def blocks(self, draws: int) -> list[int]:
        """Split ``draws`` so that an array over a block and all samples, or labels, stays small."""
        step = max(1, _BLOCK_CELLS // max(len(self.units), int(self.labels.max()) + 1))
        return [min(step, draws - start) for start in range(0, draws, step)]


def sum_matrix(groups: Ints, count: int) -> Any:
    """Return the sparse matrix that adds up rows by their group, with shape (count, rows)."""
    rows = np.arange(len(groups))
    return sparse.csr_array((np.ones(len(rows)), (groups, rows)), shape=(count, len(rows)))
