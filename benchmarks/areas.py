"""AUROC's interval: its speed and memory, and how often it and its kin cover."""

import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import ndtri, softmax
from scipy.stats import bootstrap
from sklearn.metrics import roc_auc_score

from benchmarks.cohorts import PAIRED, Cohort
from benchmarks.coverage import Coverage
from benchmarks.timing import Line, faster, finds, medians, seconds
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.metric import Metric
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.stats.resampling import Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.classification.task import CLASSIFICATION

#: The truth is the metric of this many samples.
_BATCH, _POOLED = 50, 400_000
#: The number of repeats for each metric.
_REPEATS = {"auroc": 1000, "pr_auc": 500, "kappa": 1000, "kappa_quadratic": 500, "mcc": 500}
#: Here a cohort's ``recall`` is the true AUROC, exactly so for two classes.
_COHORTS = (
    Cohort("200, 20 positive; 0.98", [200, 20], 0.98),
    Cohort("20, 20 positive; 0.98", [20, 20], 0.98),
    Cohort("20, 200 positive; 0.95", [20, 200], 0.95),
    Cohort("120, 80 positive, 1–3 slides; 0.8", [120, 80], 0.8, (1, 3, 2), ordinary=True),
    Cohort("4 of 30, 2 slides; 0.8", [30] * 4, 0.8, (2,), ordinary=True),
    Cohort("100, 50, 20, 5, 3; 0.93", [100, 50, 20, 5, 3], 0.93),
    Cohort("7, 3 positive; 0.85", [7, 3], 0.85),
)


def measure(scratch: Path) -> Iterator[Line]:
    yield from _speed()
    for number, cohort in enumerate(_COHORTS):
        for name in _REPEATS:
            rng = np.random.default_rng([4, number])
            yield from _coverage(cohort, CLASSIFICATION.metrics[name], rng)


def _speed() -> Iterator[Line]:
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=10_000)
    chances = softmax(rng.normal(size=(10_000, 10)) + 1.5 * np.eye(10)[truth], axis=1)
    rows, ends = np.arange(len(truth)), []

    def ours() -> None:
        outcomes = CLASSIFICATION.metrics["auroc"].measure(_predictions(truth, chances))
        ends.append(
            Bootstrap.of(
                [outcomes], BootstrapStrata.of(truth, rows), "macro", (0, 1), rng
            ).intervals()[:, 0]
        )

    def statistic(drawn: Ints) -> float:
        return float(roc_auc_score(truth[drawn], chances[drawn], multi_class="ovr"))

    def theirs() -> None:
        estimates = bootstrap((rows,), statistic, n_resamples=1000, method="percentile", rng=0)
        ends.append(np.array(estimates.confidence_interval))

    (taken,), baseline = medians(lambda: seconds(ours), repeats=5), seconds(theirs)
    assert np.ptp(ends, axis=0).max() < 1e-3
    work = "AUROC's interval, 10,000 × 10, 1,000 draws"
    yield faster(work, taken, "scipy's bootstrap over roc_auc_score", baseline, 20)
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Line(
        "The same: peak of allocations", f"{peak / 1e6:.0f} MB", "", "", "< 500 MB", peak < 500e6
    )


def _coverage(cohort: Cohort, metric: Metric, rng: np.random.Generator) -> Iterator[Line]:
    """The second run of a pair is a little worse than the first, and the third is as good."""
    strata, classes = BootstrapStrata.of(cohort.truth, cohort.units), len(cohort.labels)
    # Of two classes, one's margin is set against the other's, so half the lead gives that AUROC.
    lead = ndtri(cohort.recall) * np.sqrt(2 if classes > 2 else 1) * np.eye(classes)[cohort.truth]

    def noise() -> Floats:
        return np.column_stack([cohort.luck(rng) for _ in range(classes)])

    def trio() -> list[Floats]:
        first = noise()
        others = (PAIRED * first + np.sqrt(1 - PAIRED**2) * noise() for _ in range(2))
        logits = first + lead, next(others) + 0.85 * lead, next(others) + lead
        return [softmax(each, axis=1) for each in logits]

    trios = [trio() for _ in range(_POOLED // len(cohort.truth))]
    intervals: list[Floats] = []
    differences, alarms, values = [], [], []
    for start in range(0, _REPEATS[metric.name], _BATCH):
        batch = (chances for each in trios[start : start + _BATCH] for chances in each)
        runs = [metric.measure(_predictions(cohort.truth, chances)) for chances in batch]
        drawn, firsts = (
            Bootstrap.of(runs, strata, metric.average, metric.bounds, rng),
            range(0, len(runs), 3),
        )
        intervals.extend(drawn.intervals().T[::3])
        differences += [drawn.difference(at + 1, at)[:2] for at in firsts]
        alarms += [drawn.difference(at + 2, at).p < 0.05 for at in firsts]
        values.append(drawn.values.reshape(-1, 3))
    everyone = np.tile(cohort.truth, len(trios))
    first, second = (
        metric.measure(_predictions(everyone, np.concatenate([each[at] for each in trios]))).value(
            metric.average
        )
        for at in (0, 1)
    )
    estimates, where = np.concatenate(values).T, f"{metric.title} of {first:.2f}; {cohort.name}"
    yield Coverage.of(intervals, estimates[0], np.array(first)).line(where, cohort.ordinary)
    difference = Coverage.of(differences, estimates[1] - estimates[0], np.array(second - first))
    yield finds(f"Paired test on a worse run, {where}", difference.excludes_zero, len(alarms))
    yield difference.line(f"difference in {where}", cohort.ordinary)
    rate = float(np.mean(alarms))
    yield Line(f"Paired test on equal runs, {where}", f"{rate:.1%}", "", "", "≤ 7%", rate <= 0.07)


def _predictions(truth: Ints, chances: Floats) -> ClassPredictions:
    labels = tuple(map(str, range(chances.shape[1])))
    decisions = Decisions(labels, truth, chances.argmax(axis=1), chances.max(axis=1))
    return ClassPredictions(decisions, Scores(chances, "probabilities", np.arange(len(truth))))
