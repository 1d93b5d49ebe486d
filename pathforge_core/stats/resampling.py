"""Confidence intervals, differences and ties from a bootstrap of whole patients.

One patient's slides succeed and fail together, so they are resampled together. All runs get the
same draws, so the noise that they share cancels in a difference. docs/design/statistics.md
gives the reasons and the limits.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.outcomes import Average, Bounds, Outcomes
from pathforge_core.model.ratio import mean_of_defined, ratio
from pathforge_core.stats.small_samples import SmallSampleCorrection
from pathforge_core.stats.strata import BootstrapStrata, sum_matrix
from pathforge_core.stats.sums import MeanOutcomes

SEED = 0
DRAWS = 1000
SIGNIFICANCE_LEVEL = 0.05
CRITICAL_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2)
#: At 95, one of a few equal runs was separated from the best in up to 8% of the simulations.
TIE_PERCENTILE = 97

_BIAS_DRAWS = 100
#: With this, runs that agree on n patients differ by up to 3.7 / n, the exact binomial limit.
_OUTER_STRETCH = 0.6
#: A normal curve is no guide further out in the tail.
_SMALLEST_P = 1e-6
#: Differences beyond this many decimals are rounding, not results.
_DECIMALS = 12
#: Copies' draws differ by rounding, and one of a thousand could round apart at a finer step.
_KEY_DECIMALS = 8

#: From weights of shape (draws, units) to each run's metric, with shape (draws, runs).
Weigher = Callable[[Floats], Floats]


class Difference(NamedTuple):
    """A 95% interval and a two-sided p, which is under 0.05 exactly if the interval excludes 0."""

    low: float
    high: float
    p: float


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The draws of one metric for runs on the same samples, which are known by position."""

    values: Floats
    #: Shape (draws, runs). A random half have ``Outcomes.largest_bias`` taken off.
    #: Pseudo-observations are added later: they differ for paired runs.
    draws: Floats
    #: The lowest and the highest value that each run could have, with shape (2, runs).
    limits: Floats
    correction: SmallSampleCorrection
    has_plain_test: bool
    seed: int

    @classmethod
    def of(
        cls,
        runs: Sequence[Outcomes],
        strata: BootstrapStrata,
        average: Average,
        bounds: Bounds,
        rng: np.random.Generator,
    ) -> Self:
        values = np.array([run.value(average) for run in runs])
        weigh = weigher(runs, strata, average)
        correction = SmallSampleCorrection.of(runs, strata, average)
        blocks = strata.weights(rng, DRAWS)
        if runs[0].varies_prevalence:
            blocks = (strata.with_random_sizes(weights, rng) for weights in blocks)
        draws = np.concatenate(list(map(weigh, blocks)))
        draws += values - _bias(weigh, strata, rng) - mean_of_defined(draws.T)
        draws += correction.single_unit_shifts(DRAWS, rng)
        seed = int(rng.integers(2**32))
        for at, run in enumerate(runs):
            if bias := run.largest_bias(strata.units):
                draws[:, at] -= bias * _coins(values[at], seed)
        return cls(values, draws, _limits(runs, bounds), correction, runs[0].has_plain_test, seed)

    @cached_property
    def corrected_draws(self) -> Floats:
        """The draws with their pseudo-observations."""
        rng = np.random.default_rng(self.seed)
        return self.draws + self.correction.shifts(DRAWS, rng, paired=False)

    def intervals(self) -> Floats:
        """Return the low and the high ends, with shape (2, runs)."""
        return interval(self.corrected_draws, self.values, self.limits)

    def difference(self, run: int, baseline: int) -> Difference:
        """Return the interval and the p of ``run`` minus ``baseline``."""
        if run == baseline:
            return Difference(0, 0, 1)
        draws = self._paired_draws(run, baseline)
        estimate = self.values[run] - self.values[baseline]
        # A few disagreements understate how many there could be, so the end that is further from 0
        # is stretched. That leaves p as it is.
        shifts = self._paired_shifts(run, baseline, reduced=not self.has_plain_test)
        extra = (_OUTER_STRETCH + self.has_plain_test) * shifts
        is_outward = (extra * estimate.round(_DECIMALS) >= 0) & (extra * (draws - estimate) > 0)
        limits = self.limits[:, run] - self.limits[::-1, baseline]
        ends = interval((draws + is_outward * extra)[:, None], np.array([estimate]), limits)
        return Difference(float(ends[0, 0]), float(ends[1, 0]), p_value(draws, float(estimate)))

    def ties(self, runs: list[int], sign: int = 1) -> Flags:
        """Mark those of ``runs`` that are tied with their best; ``sign`` is -1 for a loss.

        A run is not tied only if its difference from the best is significant. Among more than two
        runs, it must also be further behind than selecting the best can explain. Copies of a run
        count as one, and the order of the runs does not matter.
        """
        results = [self._result(at) for at in runs]
        by_result = dict(sorted(zip(results, runs, strict=True)))
        distinct = list(by_result.values())
        values, tied = sign * self.values[distinct], np.zeros(len(distinct), bool)
        if len(distinct) > 2:
            shifts = 0 if self.has_plain_test else self._shifts(distinct, reduced=True)
            draws = self.draws[:, distinct] + shifts
            tied = tied_with_best(values, sign * draws)
        best = distinct[int(values.argmax())]
        for at in np.flatnonzero(~tied):
            gap = float(self.values[distinct[at]] - self.values[best])
            tied[at] = not p_value(self._paired_draws(distinct[at], best), gap) < SIGNIFICANCE_LEVEL
        return tied[[distinct.index(by_result[result]) for result in results]]

    def _result(self, run: int) -> tuple[float, bytes]:
        """Return a key that orders runs by their results alone, and is the same for copies."""
        draws = self.draws[:, run].round(_KEY_DECIMALS) + 0
        return round(float(self.values[run]), _DECIMALS), draws.tobytes()

    def _paired_draws(self, run: int, baseline: int) -> Floats:
        shifts = 0 if self.has_plain_test else self._paired_shifts(run, baseline)
        return self.draws[:, run] - self.draws[:, baseline] + shifts

    def _paired_shifts(self, run: int, baseline: int, *, reduced: bool = False) -> Floats:
        # Pseudo-observations are assigned by position, which must not depend on the baseline.
        pair = sorted([baseline, run], key=self._result)
        shifts = self._shifts(pair, reduced=reduced)
        return shifts[:, pair.index(run)] - shifts[:, pair.index(baseline)]

    def _shifts(self, runs: list[int], *, reduced: bool) -> Floats:
        correction = self.correction.take(runs)
        if reduced:
            correction = correction.reduced_by_disagreement()
        return correction.shifts(DRAWS, np.random.default_rng(self.seed), paired=True)


def generator() -> np.random.Generator:
    """Return a new generator with the fixed seed, so that a result is the same on every load."""
    return np.random.default_rng(SEED)


def label_intervals(
    run: Outcomes, strata: BootstrapStrata, labels: Ints, bounds: Bounds, rng: np.random.Generator
) -> Floats:
    """Return the ends for some labels' own values, with shape (2, labels).

    They are NaN for a label with fewer than two units.
    """
    sums = run.weighted_sums(strata.units)
    correction = SmallSampleCorrection.of([run], strata, "macro")
    blocks = []
    for weights in map(_by_unit, strata.weights(rng, DRAWS)):
        drawn = run.per_label(sums(weights))[:, labels]
        chosen = np.broadcast_to(labels, drawn.shape)
        shifts = correction.label_shifts(chosen, rng, paired=False, alone=True)
        blocks.append(drawn + shifts[..., 0])
    ends = interval(
        np.concatenate(blocks), run.per_label(run.sums())[labels], _limits([run], bounds)
    )
    return np.where(correction.sizes[labels] > 1, ends, np.nan)


def label_difference_intervals(
    run: Outcomes,
    baseline: Outcomes,
    strata: BootstrapStrata,
    bounds: Bounds,
    rng: np.random.Generator,
) -> Floats:
    """Return the ends for ``run`` minus ``baseline``, with shape (2, labels).

    They are NaN for a label with fewer than two units.
    """
    pair = baseline, run
    weighted_sums = [each.weighted_sums(strata.units) for each in pair]
    correction = SmallSampleCorrection.of(pair, strata, "macro")
    blocks = []
    for weights in map(_by_unit, strata.weights(rng, DRAWS)):
        before, after = (
            each.per_label(sums(weights)) for each, sums in zip(pair, weighted_sums, strict=True)
        )
        shifts = correction.label_shifts(np.indices(after.shape)[1], rng, paired=True)
        blocks.append(after - before + np.diff(shifts)[..., 0])
    differences = run.per_label(run.sums()) - baseline.per_label(baseline.sums())
    limits = _limits([run], bounds) - _limits([baseline], bounds)[::-1]
    ends = interval(np.concatenate(blocks), differences, limits)
    return np.where(correction.sizes > 1, ends, np.nan)


def weigher(runs: Sequence[Outcomes], strata: BootstrapStrata, average: Average) -> Weigher:
    """Return the runs' metric as a function of the units' weights."""
    if all(isinstance(run, MeanOutcomes) for run in runs):
        return _mean_weigher(runs, strata, average)
    functions = [run.weighted_value(strata.units, average) for run in runs]

    def weigh(weights: Floats) -> Floats:
        columns = _by_unit(weights)
        return np.array([function(columns) for function in functions]).T

    return weigh


def interval(
    draws: Floats, estimates: Floats, limits: Floats | Bounds = (-math.inf, math.inf)
) -> Floats:
    """Return the ends of each column's 95% percentile interval, leaving out draws that are NaN.

    It is clipped at the two ``limits``, and then widened to contain the estimate, which a large
    correction for bias could leave outside.
    """
    ordered = np.sort(draws, axis=0)
    last = (~np.isnan(draws)).sum(axis=0) - 1
    # Rounding outwards, rather than interpolating, errs on the wide side.
    rank = (last // round(2 / SIGNIFICANCE_LEVEL)).clip(0)
    columns = np.arange(draws.shape[1])
    # Adding 0 turns the -0.0 that rounding can leave into 0.0.
    low, high = ordered[[rank, last - rank], columns].round(_DECIMALS).clip(*limits) + 0
    return np.array([np.minimum(low, estimates), np.maximum(high, estimates)])


def p_value(draws: Floats, estimate: float) -> float:
    """Return the two-sided p of a difference: twice the share of its draws at or beyond 0.

    Where no draw is, the share comes from a normal curve with the draws' mean and SD. Otherwise
    no p could be small enough to survive a correction for dozens of comparisons.
    """
    draws = draws[~np.isnan(draws)].round(_DECIMALS) * np.sign(round(estimate, _DECIMALS))
    if not len(draws):
        return math.nan
    if beyond := int((draws <= 0).sum()):
        return min(1, 2 * beyond / len(draws))
    z = float(ratio(draws.mean(), draws.std(), math.inf))
    return float(np.clip(math.erfc(z / math.sqrt(2)), _SMALLEST_P, 1 / len(draws)))


def holm(p: Floats) -> Floats:
    """Apply Holm's correction for multiple comparisons."""
    order = p.argsort(kind="stable")
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected


def tied_with_best(estimates: Floats, draws: Floats) -> Flags:
    """Mark the runs that are not significantly below the highest, allowing for its selection.

    Sampling error alone spreads the runs by the range of (draw - estimate). A run further below
    the best than ``TIE_PERCENTILE`` of that range is dropped, and the step repeats on the rest.
    """
    errors, gaps = draws - estimates, estimates.max() - estimates
    tied = np.ones(len(estimates), bool)
    while True:
        margin = np.percentile(np.ptp(errors[:, tied], axis=1), TIE_PERCENTILE)
        if not (out := tied & (gaps > margin + 10.0**-_DECIMALS)).any():
            return tied
        tied &= ~out


def _bias(weigh: Weigher, strata: BootstrapStrata, rng: np.random.Generator) -> Floats:
    """Estimate the metric's bias: how far it lies, on average, above its population value.

    A ratio such as precision is slightly biased in every label. Over many labels the noise averages
    out, but the bias does not. It grows with the square of the noise, so draws whose weights are
    halfway to 1, in which no label loses all its predictions, show a quarter of it.
    """
    values, total = [], np.zeros((1, strata.unit_count))
    for weights in strata.weights(rng, _BIAS_DRAWS):
        values.append(weigh(halved := (1 + weights) / 2))
        total += halved.sum(axis=0)
    return 4 * (np.concatenate(values).mean(axis=0) - weigh(total / _BIAS_DRAWS)[0])


def _coins(value: float, seed: int) -> Flags:
    """Toss a coin for each draw. They differ between runs, yet depend on no other run."""
    key = int(np.nan_to_num(value) * 10**_KEY_DECIMALS + 0.5) % 2**32
    return np.random.default_rng([seed, key]).random(DRAWS) < 0.5


def _mean_weigher(runs: Sequence[Outcomes], strata: BootstrapStrata, average: Average) -> Weigher:
    """Compute the means of all runs in one matrix product, which is much faster."""
    counts = np.bincount(strata.clusters)
    totals = strata.cluster_totals([run.per_sample() for run in runs])
    pools = strata.labels if average == "macro" else np.zeros_like(strata.labels)
    members = sum_matrix(pools, int(pools.max()) + 1).T

    def weigh(weights: Floats) -> Floats:
        by_cluster = weights[:, strata.cluster_units]
        sizes = (by_cluster * counts) @ members
        scales = ratio(1, sizes * (sizes > 0).sum(axis=1, keepdims=True))
        return (by_cluster * scales[:, pools]) @ totals

    return weigh


def _limits(runs: Sequence[Outcomes], bounds: Bounds) -> Floats:
    """Return each run's bounds, with shape (2, runs).

    Faulty input can break the declared upper bound, as repeated hits lift an nDCG above 1.
    """
    return np.array([(bounds[0], max(bounds[1], run.largest_term())) for run in runs], float).T


def _by_unit(weights: Floats) -> Floats:
    return np.ascontiguousarray(weights.T)
