"""The coverage of the intervals at a cut-off, in cohorts whose prevalence varies by chance."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import norm
from sklearn.metrics import cohen_kappa_score, f1_score, precision_score

from benchmarks.timing import Line
from pathforge_core.model.arrays import Floats
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.runtime.parallel import in_processes
from pathforge_core.stats.resampling import Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.classification.metrics.accuracy import ACCURACY, MACRO_F1, MACRO_PRECISION
from pathforge_core.tasks.classification.metrics.kappa import KAPPA
from pathforge_core.tasks.classification.metrics.two_by_two import OPERATING_POINT_METRICS

_TRIALS, _NEGATIVES = 150, 150
_METRICS = (*OPERATING_POINT_METRICS, ACCURACY, MACRO_F1, MACRO_PRECISION, KAPPA)


class Case(NamedTuple):
    #: The expected number of positive patients.
    positives: int
    #: The true sensitivity, which is also the true specificity.
    rate: float
    #: Patients have from one slide up to this many, whose scores are correlated.
    slides: int


def measure(_: Path) -> Iterator[Line]:
    cases = [Case(*each) for each in product((20, 100), (0.7, 0.9, 0.95, 0.99), (1, 3))]
    coverages = np.array(list(in_processes(simulate, cases))).T
    for metric, covered in zip(_METRICS, coverages, strict=True):
        span, basis = f"{covered.min():.1%} to {covered.max():.1%}", f"{len(cases)} cases"
        work, lowest = f"{metric.title}: the interval covers", covered.min()
        yield Line(work, span, basis, f"{lowest:.1%}", "≥ 92%", lowest >= 0.92)


def simulate(case: Case, trials: int = _TRIALS) -> Floats:
    """Return each measure's coverage at a fixed cut-off. The number of positives is random."""
    rng, size = np.random.default_rng(1), case.positives + _NEGATIVES
    patients = np.repeat(np.arange(size), 1 + np.arange(size) % case.slides)
    true_values, covered = _true_values(case), np.zeros(len(_METRICS))
    for _ in range(trials):
        truth = (rng.random(size) < case.positives / size)[patients].astype(np.intp)
        strata = BootstrapStrata.of(truth, patients)
        noise = 0.8 * rng.normal(size=size)[patients] + 0.6 * rng.normal(size=len(patients))
        predicted = np.where(noise < norm.ppf(case.rate), truth, 1 - truth)
        decisions = Decisions(("no", "yes"), truth, predicted, np.ones(len(truth)))
        for at, metric in enumerate(_METRICS):
            measured = metric.measure(ClassPredictions(decisions, None))
            outcomes = [replace(measured, varies_prevalence=metric.depends_on_prevalence)]
            bootstrap = Bootstrap.of(outcomes, strata, metric.average, metric.bounds, rng)
            low, high = bootstrap.intervals()[:, 0]
            covered[at] += low <= true_values[at] <= high
    return covered / trials


def _true_values(case: Case) -> list[float]:
    """Return the population's values, from the expected counts of its 2×2 table."""
    table = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    sizes = np.array([_NEGATIVES, case.positives])[table[0]]
    counts = sizes * np.where(table[0] == table[1], case.rate, 1 - case.rate)
    npv, ppv = precision_score(*table, sample_weight=counts, average=None)
    macro_f1 = f1_score(*table, sample_weight=counts, average="macro")
    kappa = cohen_kappa_score(*table, sample_weight=counts)
    return [case.rate, case.rate, ppv, npv, case.rate, macro_f1, (ppv + npv) / 2, kappa]
