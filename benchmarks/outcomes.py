"""Survival and regression: the intervals' coverage, false separations, power, speed and memory."""

import subprocess
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sksurv.metrics import concordance_index_censored

from benchmarks.timing import Line, covers, faster, finds, medians, peak_bytes, seconds, separates
from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.stats.resampling import DRAWS, Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.regression.task import REGRESSION
from pathforge_core.tasks.survival.task import SURVIVAL

_TRIALS, _POPULATION = 500, 200_000
_METRICS = {**SURVIVAL.metrics, **REGRESSION.metrics}
#: The standard deviation of each method's noise. Three are equal, and the last is worse.
_NOISES = (0.8, 0.8, 0.8, 1.6)


class Case(NamedTuple):
    metric: str
    patients: int
    #: The share that is censored; or for regression, above 0 if the errors have heavy tails.
    censored: float


def measure(scratch: Path) -> Iterator[Line]:
    for name, metric in _METRICS.items():
        variants = (0.2, 0.5, 0.8) if name == "c_index" else (0, 1)
        sizes, trials = [max(10, metric.fewest_units), 60, 150], _TRIALS
        if name == "spearman_r":  # It takes fifty times as long.
            sizes, trials = sizes[:2], _TRIALS // 4
        cases = [Case(name, *each) for each in product(sizes, variants)]
        own, difference, apart, power = np.transpose([simulate(case, trials) for case in cases])
        yield covers(metric.title, own, trials)
        yield covers(f"Difference in {metric.title}", difference, trials)
        yield separates(f"{metric.title}: equal methods are separated", apart, trials)
        for size, rates in zip(sizes, power.reshape(len(sizes), -1), strict=True):
            yield finds(f"{metric.title}: power at {size} patients", rates, trials)
    yield _speed()
    yield _memory(scratch)


def simulate(case: Case, trials: int = _TRIALS) -> tuple[float, float, float, float]:
    """Return the coverage of a value and of a difference, the false separations, and the power.

    Equal methods are separated either as a pair or in a ranking of three, whichever is oftener.
    """
    rng, metric = np.random.default_rng(1), _METRICS[case.metric]
    population = _methods(case._replace(patients=_POPULATION), rng)[0]
    right, worse = (population[at].value("micro") for at in (0, 3))
    totals = np.zeros(5)
    for _ in range(trials):
        drawn = _bootstrap(*_methods(case, rng), metric, rng)
        (low, high), difference = drawn.intervals()[:, :3], drawn.difference(3, 0)
        totals += (
            np.mean((low <= right) & (right <= high)),
            difference.low <= worse - right <= difference.high,
            drawn.difference(1, 0).p < 0.05,
            not drawn.ties([0, 1, 2], metric.sign).all(),
            difference.p < 0.05,
        )
    covered, difference_covered, as_pair, in_ranking, power = totals / trials
    return covered, difference_covered, max(as_pair, in_ranking), power


def _methods(case: Case, rng: np.random.Generator) -> tuple[list[Outcomes], Ints]:
    """Patients have one to three slides, which share most of a method's noise."""
    size, metric = case.patients, _METRICS[case.metric]
    patients, signal = np.repeat(np.arange(size), 1 + np.arange(size) % 3), rng.normal(size=size)

    def noise(sd: float) -> Floats:
        has_tails = case.metric != "c_index" and case.censored
        shared = rng.standard_t(5, size) * 0.77 if has_tails else rng.normal(size=size)
        return sd * (0.9 * shared[patients] + 0.44 * rng.normal(size=len(patients)))

    truth: tuple[Floats | Flags, ...] = (signal,)
    if case.metric == "c_index":
        truth = _follow_up(signal, case.censored, rng)
    by_slide = [each[patients] for each in truth]
    return [metric.measure(*by_slide, signal[patients] + noise(sd)) for sd in _NOISES], patients


def _follow_up(
    log_hazard: Floats, censored: float, rng: np.random.Generator
) -> tuple[Floats, Flags]:
    to_event = rng.exponential(np.exp(-log_hazard))
    to_censoring = rng.exponential(((1 - censored) / censored) ** 1.2, len(log_hazard))
    # The first event is seen, and another patient outlives it, so that there is a comparable pair.
    to_censoring[to_event.argsort()[:2]] = np.inf
    event = to_event <= to_censoring
    return np.where(event, to_event, to_censoring), event


def _bootstrap(
    methods: list[Outcomes], patients: Ints, metric: Metric, rng: np.random.Generator
) -> Bootstrap:
    strata = BootstrapStrata.of(methods[0].truth, patients)
    return Bootstrap.of(methods, strata, metric.average, metric.bounds, rng)


def _speed() -> Line:
    rng, metric = np.random.default_rng(0), _METRICS["c_index"]
    time, event = _follow_up(signal := rng.normal(size=1000), 0.5, rng)
    risk, ends = signal + rng.normal(size=1000), []

    def ours() -> None:
        outcomes = [metric.measure(time, event, risk)]
        ends.append(_bootstrap(outcomes, np.arange(1000), metric, rng).intervals()[:, 0])

    def theirs() -> None:
        result = stats.bootstrap(
            (event, time, risk),
            lambda happened, *others: concordance_index_censored(happened > 0, *others)[0],
            paired=True,
            vectorized=False,
            n_resamples=DRAWS,
            method="percentile",
        )
        ends.append(np.array(result.confidence_interval))

    times = medians(lambda: seconds(ours), lambda: seconds(theirs), repeats=3)
    assert np.ptp(ends, axis=0).max() < 0.01
    baseline = "scipy.stats.bootstrap over scikit-survival"
    return faster("The c-index's interval, 1,000 patients", times[0], baseline, times[1], 20)


def _memory(scratch: Path) -> Line:
    rng, size, file = np.random.default_rng(0), 100_000, scratch / "survival.csv"
    time, event = _follow_up(signal := rng.normal(size=size), 0.5, rng)
    columns = {"time": time, "event": event.astype(int), "risk": signal + rng.normal(size=size)}
    pd.DataFrame(columns).rename_axis("patient").to_csv(file)
    command = [sys.executable, "-m", "pathforge_dashboard", "table", str(file), "-o"]
    with subprocess.Popen([*command, str(scratch / "c.csv")], stderr=subprocess.PIPE) as process:
        peak = peak_bytes(process.pid, lambda: process.poll() is not None) / 1e9
    assert process.returncode == 0
    work = "Peak memory of the c-index with its interval, 100,000 patients"
    return Line(work, f"{peak:.2f} GB", "", f"{peak:.2f} GB", "≤ 1 GB", peak <= 1)
