"""Intervals and tests that move whole patients, since one patient's slides fail together.

All runs get the same draws, so the draws of a difference are the differences of the draws.
docs/statistics.md gives the reasons and the limits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from pathforge_core.metrics.borrowing import Loans
from pathforge_core.metrics.outcomes import MeanOutcomes, Outcomes
from pathforge_core.metrics.ratio import ratio
from pathforge_core.types.arrays import Flags, Floats, Ints
from pathforge_core.types.metric import Average

DRAWS = 1000
SWAPS = 1999

_BLOCK_CELLS = 2_000_000
#: Differences smaller than this are rounding, not results.
_NOISE = 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class Design:
    """``units`` numbers each sample's unit from 0; ``strata`` has an entry for each unit."""

    units: Ints
    strata: Ints

    @classmethod
    def of(cls, truth: Ints, units: Ints) -> Self:
        """Stratify by label. Units with several labels form one more stratum."""
        unit_count, label_count = units.max() + 1, truth.max() + 1
        owner, label = np.divmod(np.unique(units * label_count + truth), label_count)
        strata = np.empty(unit_count, np.intp)
        strata[owner] = label
        strata[np.bincount(owner) > 1] = label_count
        # A unit that those left alone in its stratum joins them, or it could never vary.
        stranded = (np.bincount(strata)[strata] == 1) & (
            np.bincount(label, minlength=label_count + 1)[strata] > 1
        )
        strata[stranded] = label_count
        return cls(units, strata)

    @property
    def can_vary(self) -> bool:
        return bool(np.bincount(self.strata).max() > 1)

    def weights(self, rng: np.random.Generator, draws: int) -> Iterator[Floats]:
        """Yield blocks of shape (draws, units): how often each unit counts.

        A stratum of n units draws n - 1 and weights them by n / (n - 1). Drawing n would
        understate the spread, badly so for a label with few patients.
        """
        order, sizes = self.strata.argsort(kind="stable"), np.bincount(self.strata)
        picks = np.where(sizes > 1, sizes - 1, sizes)
        stratum = np.repeat(np.arange(len(sizes)), picks)
        first, scale = (sizes.cumsum() - sizes)[stratum], ratio(sizes, picks)[self.strata]
        for block in self.blocks(draws):
            drawn = order[first + (rng.random((block, len(stratum))) * sizes[stratum]).astype(int)]
            drawn += np.arange(block)[:, None] * len(order)
            yield (
                np.bincount(drawn.ravel(), minlength=block * len(order)).reshape(block, -1) * scale
            )

    def blocks(self, draws: int) -> list[int]:
        step = max(1, _BLOCK_CELLS // len(self.units))
        return [min(step, draws - start) for start in range(0, draws, step)]

    def unit_sums(self, outcomes: Outcomes) -> Any:
        """Return a sparse matrix of shape (tallies x bins, units)."""
        tallies, bins = outcomes.tallies(), outcomes.bin_count
        rows = np.concatenate([tally.bins + turn * bins for turn, tally in enumerate(tallies)])
        amounts = np.concatenate([tally.amounts for tally in tallies])
        cells = rows, np.tile(self.units, len(tallies))
        return sparse.csr_array((amounts, cells), shape=(len(tallies) * bins, len(self.strata)))

    def loans(self, run: Outcomes, rng: np.random.Generator) -> Loans:
        return Loans.of(run.truth, self.units, self.units_per_label(run), DRAWS, rng)

    def units_per_label(self, outcomes: Outcomes) -> Ints:
        labels = len(outcomes.labels)
        return np.bincount(
            np.unique(self.units * labels + outcomes.truth) % labels, minlength=labels
        )


def resampled(
    runs: Sequence[Outcomes], design: Design, average: Average, rng: np.random.Generator
) -> Floats:
    """Return each run's metric in every draw, with shape (draws, runs). Runs share their truth."""
    draws = _reweighted(runs, design, average, rng)
    if runs[0].is_macro(average) and len((loans := design.loans(runs[0], rng)).rare):
        for turn, run in enumerate(runs):
            labels = np.count_nonzero(~np.isnan(run.per_label(run.sums())))
            draws[:, turn] = _possible(run, draws[:, turn] + loans.shifts(run).sum(axis=1) / labels)
    return draws


def resampled_labels(run: Outcomes, design: Design, rng: np.random.Generator) -> Floats:
    """Return each label's value in every draw, with shape (draws, labels)."""
    matrix, blocks = design.unit_sums(run), map(_by_unit, design.weights(rng, DRAWS))
    draws = np.concatenate([run.per_label(_sums(run, matrix @ weights)) for weights in blocks])
    loans = design.loans(run, rng)
    draws[:, loans.rare] = _possible(run, draws[:, loans.rare] + loans.shifts(run))
    return draws


def interval(draws: Floats) -> tuple[Floats, Floats]:
    """Return the 95% percentile interval of each column, over the draws in which it is defined."""
    ordered = np.sort(draws, axis=0)
    last = (~np.isnan(draws)).sum(axis=0) - 1
    # Rounding outwards, rather than interpolating, errs on the wide side.
    rank = np.floor(0.025 * last).astype(int).clip(0)
    columns = np.arange(draws.shape[1])
    return ordered[rank, columns], ordered[last - rank, columns]


def tied_with_best(estimates: Floats, draws: Floats) -> Flags:
    """Mark the runs that cannot be told from the highest, allowing for its having been picked.

    Chance alone spreads the runs by the range of (draw - estimate). A run further below the
    best than the 95th percentile of that range is out, and the step repeats on the rest.
    """
    errors, gaps = draws - estimates, estimates.max() - estimates
    tied = np.ones(len(estimates), bool)
    while True:
        reach = np.quantile(np.ptp(errors[:, tied], axis=1), 0.95)
        if not (out := tied & (gaps > reach + _NOISE)).any():
            return tied
        tied &= ~out


def paired_p(
    first: Outcomes, second: Outcomes, design: Design, average: Average, rng: np.random.Generator
) -> float:
    """Return the two-sided p of the difference, from swapping whole units between the runs."""
    change = design.unit_sums(second) - design.unit_sums(first)
    change = change[:, np.unique(change.nonzero()[1])]  # A unit on which both agree moves nothing.
    sums = first.sums()[:, None], second.sums()[:, None]
    observed, as_large = abs(second.value(average) - first.value(average)), 0
    for block in design.blocks(SWAPS):
        moved = _sums(first, change @ rng.integers(0, 2, (change.shape[1], block), bool))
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


def _reweighted(
    runs: Sequence[Outcomes], design: Design, average: Average, rng: np.random.Generator
) -> Floats:
    blocks = design.weights(rng, DRAWS)
    if all(isinstance(run, MeanOutcomes) for run in runs):
        values = np.array([run.per_sample() for run in runs]).T
        shares = (_sample_shares(runs[0], design, weights, average) for weights in blocks)
        return np.concatenate([share @ values for share in shares])
    matrices = [design.unit_sums(run) for run in runs]
    drawn = []
    for weights in map(_by_unit, blocks):
        pairs = zip(runs, matrices, strict=True)
        drawn.append([run.averaged(_sums(run, matrix @ weights), average) for run, matrix in pairs])
    return np.concatenate(drawn, axis=1).T


def _sample_shares(run: Outcomes, design: Design, weights: Floats, average: Average) -> Floats:
    """Return each sample's share of the mean in each draw, so that all runs take one product."""
    shares = weights[:, design.units]
    if average == "micro":
        return shares / shares.sum(axis=1, keepdims=True)
    samples = np.arange(len(run.truth))
    membership = sparse.csr_array((np.ones(len(samples)), (samples, run.truth)))
    sizes = shares @ membership
    return shares * ratio(1, sizes * (sizes > 0).sum(axis=1, keepdims=True))[:, run.truth]


def _possible(run: Outcomes, values: Floats) -> Floats:
    return values.clip(0, max(1, run.per_sample().max()))


def _by_unit(weights: Floats) -> Floats:
    return np.ascontiguousarray(weights.T)


def _sums(run: Outcomes, product: Floats) -> Floats:
    """Reshape (tallies x bins, draws) to the (tallies, draws, bins) that outcomes take."""
    return product.reshape(-1, run.bin_count, product.shape[1]).transpose(0, 2, 1)
