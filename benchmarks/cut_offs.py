"""The coverage of the intervals for sensitivity, specificity and the predictive values."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from benchmarks.timing import Line
from pathforge_core.model.arrays import Floats
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.runtime.parallel import in_processes
from pathforge_core.stats.resampling import Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.classification.metrics.two_by_two import AT_A_CUT_OFF

_TRIALS, _NEGATIVES = 1000, 150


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
    for metric, covered in zip(AT_A_CUT_OFF, coverages, strict=True):
        span, basis = f"{covered.min():.1%} to {covered.max():.1%}", f"{len(cases)} cases"
        work, lowest = f"{metric.title}: the interval covers", covered.min()
        yield Line(work, span, basis, f"{lowest:.1%}", "≥ 92%", lowest >= 0.92)


def simulate(case: Case, trials: int = _TRIALS) -> Floats:
    """Return each measure's coverage at a fixed cut-off. The number of positives is random."""
    rng, size = np.random.default_rng(1), case.positives + _NEGATIVES
    patients = np.repeat(np.arange(size), 1 + np.arange(size) % case.slides)
    prior_odds = np.array([case.positives / _NEGATIVES, _NEGATIVES / case.positives])
    odds = case.rate / (1 - case.rate) * prior_odds
    true_values, covered = [case.rate, case.rate, *(odds / (1 + odds))], np.zeros(4)
    for _ in range(trials):
        truth = (rng.random(size) < case.positives / size)[patients].astype(np.intp)
        strata = BootstrapStrata.of(truth, patients)
        noise = 0.8 * rng.normal(size=size)[patients] + 0.6 * rng.normal(size=len(patients))
        predicted = np.where(noise < norm.ppf(case.rate), truth, 1 - truth)
        decisions = Decisions(("no", "yes"), truth, predicted, np.ones(len(truth)))
        for at, metric in enumerate(AT_A_CUT_OFF):
            outcomes = [metric.measure(ClassPredictions(decisions, None))]
            bootstrap = Bootstrap.of(outcomes, strata, metric.average, metric.bounds, rng)
            low, high = bootstrap.intervals()[:, 0]
            covered[at] += low <= true_values[at] <= high
    return covered / trials
