"""Where a bootstrap fails most easily: macro precision, ECE, twins, one class, two cohorts."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import expit

from benchmarks.cohorts import SETBACK, SETS, Cohort, Run
from benchmarks.coverage import KINDS, Kind, batches_of, coverages, pooled, sides_of
from benchmarks.timing import Line, covers, finds, separates
from pathforge_core.model.arrays import Floats
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.resampling import DRAWS, Bootstrap, interval, label_intervals
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.classification.metrics.accuracy import MACRO_PRECISION
from pathforge_core.tasks.classification.metrics.reliability import ECE

#: The truth for a class or a cohort is the metric of ``_POOLED`` repeats together.
_TRIALS, _POOLED, _MOST_LABELS = 300, 1500, 8


def _kind(metric: Metric) -> Kind:
    def outcomes(cohort: Cohort, run: Run) -> Outcomes:
        decisions = Decisions(cohort.labels, cohort.truth, run.predicted, expit(abs(run.margin)))
        return metric.measure(ClassPredictions(decisions, None))

    return Kind(outcomes, metric.average)


_KINDS = KINDS | {"macro precision": _kind(MACRO_PRECISION), "ECE": _kind(ECE)}


def measure(scratch: Path) -> Iterator[Line]:
    for name, (cohorts, _) in SETS.items():
        small = [each for each in cohorts if len(each.labels) <= _MOST_LABELS]
        for kind, chosen in (("macro precision", cohorts), ("ECE", small)):
            own, difference, apart, power = np.transpose([paired(each, kind) for each in chosen])
            yield covers(f"One run, {kind}; {name}", own, _TRIALS)
            yield covers(f"Difference in {kind}; {name}", difference, _TRIALS)
            yield separates(f"Paired test on equal runs, {kind}; {name}", apart, _TRIALS)
            yield finds(f"Paired test on a worse run, {kind}; {name}", power, _TRIALS)
        yield covers(f"Difference of near twins; {name}", list(map(twins, cohorts)), _TRIALS)
        for kind in ("macro mean", "macro F1", "macro precision"):
            rates = [one_class(each, _KINDS[kind]) for each in small]
            yield covers(f"The worst single class, {kind}; {name}", rates, _TRIALS)
        for kind in ("accuracy", "macro F1", "NLL"):
            pairs = zip(small, [*small[1:], small[0]], strict=True)
            rates = [two_cohorts(pair, _KINDS[kind]) for pair in pairs]
            yield covers(f"Difference between cohorts, {kind}; {name}", rates, _TRIALS)


def paired(cohort: Cohort, name: str, trials: int = _TRIALS) -> tuple[float, ...]:
    """Return the coverage for a run and for a difference, false separations, and the power."""
    rng, strata = np.random.default_rng(6), BootstrapStrata.of(cohort.truth, cohort.units)
    kind = _KINDS[name]
    pairs, equals = (
        sides_of(cohort, [cohort.pair(rng, setback) for _ in range(trials)], kind)
        for setback in (SETBACK, 0)
    )
    own, difference = coverages(pairs, strata, kind.average, rng)
    tests = (each for _, found in batches_of(equals, strata, kind.average, rng) for each in found)
    apart = float(np.mean([each.p < 0.05 for each in tests]))
    return own.rate, difference.rate, apart, difference.excludes_zero


def twins(cohort: Cohort, trials: int = _TRIALS) -> float:
    """Return the coverage of the difference from a run that fails one more patient in 20."""
    rng, strata = np.random.default_rng(6), BootstrapStrata.of(cohort.truth, cohort.units)
    sides = sides_of(cohort, [cohort.twins(rng) for _ in range(trials)], KINDS["macro mean"])
    return coverages(sides, strata, "macro", rng)[1].rate


def one_class(cohort: Cohort, kind: Kind, trials: int = _TRIALS) -> float:
    """Return the lowest coverage among the classes that get an interval."""
    rng, strata = np.random.default_rng(6), BootstrapStrata.of(cohort.truth, cohort.units)
    runs = [kind.outcomes(cohort, cohort.run(rng)) for _ in range(_POOLED)]
    true, labels = runs[0].per_label(pooled(runs)), np.arange(len(cohort.labels))
    ends = [label_intervals(run, strata, labels, (0, 1), rng) for run in runs[:trials]]
    low, high = np.stack(ends, axis=1)
    return float(((low <= true) & (true <= high)).mean(axis=0)[~np.isnan(low[0])].min())


def two_cohorts(cohorts: tuple[Cohort, Cohort], kind: Kind, trials: int = _TRIALS) -> float:
    """Return the coverage of the difference between a run's values on two cohorts."""
    rng = np.random.default_rng(6)

    def errors(cohort: Cohort) -> tuple[Floats, Floats]:
        runs = [kind.outcomes(cohort, cohort.run(rng)) for _ in range(_POOLED)]
        strata = BootstrapStrata.of(cohort.truth, cohort.units)
        drawn = Bootstrap.of(runs[:trials], strata, kind.average, (0, np.inf), rng)
        true = runs[0].averaged(pooled(runs), kind.average)
        return drawn.corrected_draws[rng.permutation(DRAWS)] - true, drawn.values - true

    (first_draws, first), (second_draws, second) = map(errors, cohorts)
    low, high = interval(second_draws - first_draws, second - first)
    return float(np.mean((low <= 0) & (high >= 0)))
