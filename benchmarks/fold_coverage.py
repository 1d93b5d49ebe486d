"""How often a cell's interval holds the truth, and how often equal methods are separated."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from benchmarks.timing import Line
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.runtime.parallel import in_processes
from pathforge_core.stats.repeats import Repeat, RepeatedOutcomes
from pathforge_core.stats.resampling import Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.classification.task import CLASSIFICATION

DESIGNS = ("disjoint folds", "overlapping splits", "seeds")
_TRIALS, _METHODS, _REPEATS = 500, 3, 5
#: The parts of a score's noise that are its patient's, its slide's, its method's and its run's.
_VARIANCES = (0.35, 0.25, 0.25, 0.15)


class Case(NamedTuple):
    design: str
    metric: str
    patients: int
    auroc: float


def measure(scratch: Path) -> Iterator[Line]:
    sizes = ((100, 0.85), (400, 0.85), (400, 0.97))
    cases = [
        Case(at, metric, *size)
        for at, metric, size in product(DESIGNS, ("auroc", "accuracy"), sizes)
    ]
    rates = np.array(list(in_processes(simulate, cases))).reshape(len(DESIGNS), -1, 2)
    for design, (covered, apart) in zip(DESIGNS, rates.transpose(0, 2, 1), strict=True):
        basis = f"{len(covered)} cases of {_TRIALS} trials"
        spread = f"{covered.min():.1%} to {covered.max():.1%}"
        work = f"A cell's interval covers: {design}"
        yield Line(work, spread, basis, f"{covered.min():.1%}", "≥ 92%", covered.min() >= 0.92)
        spread = f"{apart.min():.1%} to {apart.max():.1%}"
        work = f"Any of {_METHODS} equal methods differs significantly from the best: {design}"
        yield Line(work, spread, basis, f"{apart.max():.1%}", "≤ 7%", apart.max() <= 0.07)


def simulate(case: Case, trials: int = _TRIALS) -> tuple[float, float]:
    """Patients have one to three slides, and a third of them are positive."""
    rng, metric = np.random.default_rng(1), CLASSIFICATION.metrics[case.metric]
    gap = np.sqrt(2) * ndtri(case.auroc)
    right = case.auroc if case.metric == "auroc" else ndtr(gap / 2)
    patients = np.repeat(np.arange(case.patients), 1 + np.arange(case.patients) // 15 % 3)
    truth, covered, apart = (patients % 3 == 0).astype(np.intp), 0.0, 0
    by_patient, by_slide, by_method, by_run = np.sqrt(_VARIANCES)
    for _ in range(trials):
        folds = [np.flatnonzero(np.isin(patients, own)) for own in _dealt(case, rng)]
        used = np.unique(np.concatenate(folds))
        shared = gap * (truth - 0.5) + by_patient * rng.normal(size=case.patients)[patients]
        shared += by_slide * rng.normal(size=len(truth))
        means = []
        for own in shared + by_method * rng.normal(size=(_METHODS, case.patients))[:, patients]:
            logits = (own[rows] + by_run * rng.normal(size=len(rows)) for rows in folds)
            repeats = [
                Repeat(
                    metric.measure(binary_predictions(truth[rows], each)), used.searchsorted(rows)
                )
                for rows, each in zip(folds, logits, strict=True)
            ]
            means.append(RepeatedOutcomes.of(("0", "1"), truth[used], repeats, metric.average))
        design = BootstrapStrata.of(truth[used], np.unique(patients[used], return_inverse=True)[1])
        drawn = Bootstrap.of(means, design, metric.average, metric.bounds, rng)
        low, high = drawn.intervals()
        covered += np.mean((low <= right) & (right <= high))
        apart += not drawn.ties(list(range(_METHODS))).all()
    return covered / trials, apart / trials


def _dealt(case: Case, rng: np.random.Generator) -> list[Ints]:
    """Return each run's patients. A split draws a fifth of each class afresh."""
    everyone = np.arange(case.patients)
    if case.design == "seeds":
        return [everyone] * _REPEATS
    if case.design == "disjoint folds":
        return [everyone[fold::_REPEATS] for fold in range(_REPEATS)]
    classes = everyone[everyone % 3 == 0], everyone[everyone % 3 > 0]
    return [
        np.concatenate([rng.choice(own, len(own) // _REPEATS, replace=False) for own in classes])
        for _ in range(_REPEATS)
    ]


def binary_predictions(truth: Ints, logits: Floats) -> ClassPredictions:
    decisions = Decisions(("0", "1"), truth, (logits > 0).astype(np.intp), expit(abs(logits)))
    both = np.column_stack([np.zeros(len(logits)), logits])
    return ClassPredictions(decisions, Scores(both, "logits", np.arange(len(truth))))
