"""Do the intervals cover, and do the tests stay quiet, when slides come in patients?

Each cohort is simulated many times. The truth is the metric of all those repeats pooled, which
stands for an endless cohort with that mix of labels. The simulation error of a rate near 95% is
about 0.7 points, and that of a width about 2%.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.cohorts import SETS, Cohort, Run
from benchmarks.timing import Line
from pathforge_core.model.arrays import Flags, Floats
from pathforge_core.model.outcomes import Average, Outcomes
from pathforge_core.stats.resampling import Bootstrap, Difference, label_difference_intervals
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.stats.sums import MeanOutcomes, PrecisionRecallOutcomes

REPEATS = 1000
#: This many repeats share their draws, which is much quicker than drawing for each.
_BATCH = 100
#: Tests and single labels are simulated on cohorts up to this size, to keep the time in bounds.
_MOST_LABELS = 8

#: The first runs of many pairs, and the second.
Sides = list[list[Outcomes]]


class Kind(NamedTuple):
    outcomes: Callable[[Cohort, Run], Outcomes]
    average: Average


class Coverage(NamedTuple):
    rate: float
    #: The mean width, over 3.92 true standard errors.
    width: float
    #: For a difference, this is the power.
    excludes_zero: float

    @classmethod
    def of(cls, intervals: ArrayLike, estimates: Floats, true: Floats) -> Self:
        low, high = np.transpose(intervals)
        rate = np.mean((low <= true) & (true <= high))
        return cls(rate, np.mean(high - low) / 3.92 / estimates.std(), np.mean(low * high > 0))

    def line(self, what: str, ordinary: bool) -> Line:
        return _line(
            f"Coverage (width), {what}",
            f"{self.rate:.1%} ({self.width:.2f})",
            "≥ 92%, width ≤ 1.15" if ordinary else "≥ 92%",
            self.rate >= 0.92 and (self.width <= 1.15 or not ordinary),
        )


def _mean(values: Callable[[Run], Floats], average: Average, max_loss: float = 0) -> Kind:
    return Kind(
        lambda c, run: MeanOutcomes(c.labels, c.truth, values(run), max_loss=max_loss), average
    )


KINDS = {
    "accuracy": _mean(Run.right, "micro"),
    "macro mean": _mean(Run.right, "macro"),
    "macro F1": Kind(
        lambda c, run: PrecisionRecallOutcomes(c.labels, c.truth, run.predicted), "macro"
    ),
    "macro Precision@5": _mean(Run.precision, "macro"),
    "macro mAP@5": _mean(Run.average_precision, "macro"),
    "NLL": _mean(Run.nll, "micro", max_loss=1),
    "Brier": _mean(Run.brier, "micro", max_loss=1),
}


def measure(scratch: Path) -> Iterator[Line]:
    for name, (cohorts, seed) in SETS.items():
        for number, cohort in enumerate(cohorts):
            rng = np.random.default_rng([seed, number])
            yield from lines(cohort, f"{name}: {cohort.name}", rng)


def lines(cohort: Cohort, where: str, rng: np.random.Generator) -> Iterator[Line]:
    strata = BootstrapStrata.of(cohort.truth, cohort.units)
    pairs = [cohort.pair(rng) for _ in range(REPEATS)]
    equals = [cohort.pair(rng, setback=0) for _ in range(REPEATS)]
    for name, kind in KINDS.items():
        own, difference = coverages(sides_of(cohort, pairs, kind), strata, kind.average, rng)
        yield own.line(f"{name}; {where}", cohort.ordinary)
        yield difference.line(f"difference in {name}; {where}", cohort.ordinary)
        batches = batches_of(sides_of(cohort, equals, kind), strata, kind.average, rng)
        rate = float(np.mean([each.p < 0.05 for _, found in batches for each in found]))
        yield _line(
            f"Paired test on equal runs, {name}; {where}", f"{rate:.1%}", "≤ 7%", rate <= 0.07
        )
    if len(cohort.labels) <= _MOST_LABELS:
        for name in ("macro mean", "macro F1"):
            rate = _label_coverage(sides_of(cohort, pairs, KINDS[name]), strata, rng)
            work = f"Coverage, the worst label's difference in {name}; {where}"
            yield _line(work, f"{rate:.1%}", "≥ 92%", rate >= 0.92)
            yield from _tests(cohort, KINDS[name], strata, f"{name}; {where}", rng)


def sides_of(cohort: Cohort, pairs: Sequence[tuple[Run, Run]], kind: Kind) -> Sides:
    return [[kind.outcomes(cohort, pair[side]) for pair in pairs] for side in (0, 1)]


def batches_of(
    sides: Sides, strata: BootstrapStrata, average: Average, rng: np.random.Generator
) -> Iterator[tuple[Floats, list[Difference]]]:
    """Yield the intervals of the first runs of some pairs, and those pairs' differences."""
    for start in range(0, len(sides[0]), _BATCH):
        runs = [run for side in sides for run in side[start : start + _BATCH]]
        drawn = Bootstrap.of(runs, strata, average, (0, 1), rng)
        differences = [drawn.difference(at + _BATCH, at) for at in range(_BATCH)]
        yield drawn.intervals().T[:_BATCH], differences


def coverages(
    sides: Sides, strata: BootstrapStrata, average: Average, rng: np.random.Generator
) -> tuple[Coverage, Coverage]:
    """Return the coverage for the first runs of the pairs, and for the pairs' differences."""
    batches = list(batches_of(sides, strata, average, rng))
    own = np.concatenate([intervals for intervals, _ in batches])
    differences = [each[:2] for _, found in batches for each in found]
    values = np.array([[run.value(average) for run in side] for side in sides])
    truths = [side[0].averaged(pooled(side), average) for side in sides]
    return (
        Coverage.of(own, values[0], truths[0]),
        Coverage.of(differences, values[1] - values[0], truths[1] - truths[0]),
    )


def _label_coverage(sides: Sides, strata: BootstrapStrata, rng: np.random.Generator) -> float:
    """Return the lowest coverage of a label's difference, among labels that get an interval."""
    before, after = (side[0].per_label(pooled(side)) for side in sides)
    low, high = np.stack(
        [
            label_difference_intervals(b, a, strata, (0, 1), rng)
            for a, b in zip(*sides, strict=True)
        ],
        1,
    )
    covered = (low <= after - before) & (after - before <= high)
    return covered.mean(axis=0)[~np.isnan(low[0])].min()


def _tests(
    cohort: Cohort, kind: Kind, strata: BootstrapStrata, where: str, rng: np.random.Generator
) -> Iterator[Line]:
    def ties(runs: Sequence[Run]) -> Flags:
        outcomes = [kind.outcomes(cohort, run) for run in runs]
        return Bootstrap.of(outcomes, strata, kind.average, (0, 1), rng).ties(
            list(range(len(runs)))
        )

    def unrelated(handicaps: list[float]) -> list[Run]:
        return [cohort.run(rng, handicap) for handicap in handicaps]

    alarms = {
        "Either of 2 unrelated": [not ties(unrelated([0, 0])).all() for _ in range(REPEATS)],
        "Any of 4 not tied": [not ties(unrelated([0] * 4)).all() for _ in range(REPEATS // 2)],
        "Any of 20 not tied": [not ties(unrelated([0] * 20)).all() for _ in range(REPEATS // 4)],
    }
    if cohort.crowded:
        crowds = (unrelated([0] * 200) for _ in range(REPEATS // 4))
        alarms["Any of 200 not tied"] = [not ties(runs).all() for runs in crowds]
    for what, raised in alarms.items():
        rate = np.mean(raised)
        yield _line(f"{what}, {where}", f"{rate:.1%}", "≤ 7%", rate <= 0.07)
    rate = np.mean([~ties(unrelated([0] * 15 + [0.3] * 5))[15:] for _ in range(REPEATS // 4)])
    target = "≥ 90%" if cohort.crowded else "none"
    work = f"Runs 0.3 worse that are excluded, {where}"
    yield _line(work, f"{rate:.1%}", target, rate >= 0.9 or not cohort.crowded)


def pooled(runs: Sequence[Outcomes]) -> Floats:
    return np.sum([run.sums() for run in runs], axis=0)


def _line(work: str, measured: str, target: str, met: bool | np.bool_) -> Line:
    return Line(work, measured, "simulated truth", "", target, bool(met))
