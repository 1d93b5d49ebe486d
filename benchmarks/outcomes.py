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

from benchmarks.timing import Line, faster, medians, peak_bytes, seconds
from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.runtime.parallel import in_processes
from pathforge_core.stats.resampling import DRAWS, Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.regression.task import REGRESSION
from pathforge_core.tasks.survival.task import SURVIVAL

_TRIALS, _POPULATION = 600, 200_000
_METRICS = {**SURVIVAL.metrics, **REGRESSION.metrics}
#: The standard deviation of each method's noise. Three are equal, and the last is worse.
_NOISES = (0.8, 0.8, 0.8, 1.6)


class Case(NamedTuple):
    metric: str
    patients: int
    #: The share that is censored; or for regression, above 0 if the errors have heavy tails.
    censored: float


def measure(scratch: Path) -> Iterator[Line]:
    for name, variants in (("c_index", (0.2, 0.5, 0.8)), ("mae", (0, 1)), ("pearson_r", (0, 1))):
        cases = [Case(name, *each) for each in product((60, 150, 500), variants)]
        covered, apart, power = np.array(list(in_processes(simulate, cases))).T
        title, basis = _METRICS[name].title, f"{len(cases)} cases of {_TRIALS} trials"
        lowest, highest = covered.min(), apart.max()
        work = f"{title}: the interval covers"
        yield Line(work, _span(covered), basis, f"{lowest:.1%}", "≥ 92%", lowest >= 0.92)
        work = f"{title}: equal methods are separated"
        yield Line(work, _span(apart), basis, f"{highest:.1%}", "≤ 7%", highest <= 0.07)
        by_size = ", ".join(map(_span, power.reshape(3, -1)))
        yield Line(f"{title}: power at 60, 150 and 500 patients", by_size, basis, "", "", True)
    yield _speed()
    yield _memory(scratch)


def simulate(case: Case, trials: int = _TRIALS) -> tuple[float, float, float]:
    """Return the coverage, and how often an equal method and the worse one are separated.

    Equal methods are separated either as a pair or in a ranking of three, whichever is oftener.
    """
    rng, metric = np.random.default_rng(1), _METRICS[case.metric]
    right = _methods(case._replace(patients=_POPULATION), rng)[0][0].value("micro")
    totals = np.zeros(4)
    for _ in range(trials):
        drawn = _bootstrap(*_methods(case, rng), metric, rng)
        low, high = drawn.intervals()[:, :3]
        totals += (
            np.mean((low <= right) & (right <= high)),
            drawn.difference(1, 0).p < 0.05,
            not drawn.ties([0, 1, 2], metric.sign).all(),
            drawn.difference(3, 0).p < 0.05,
        )
    covered, as_pair, in_ranking, power = totals / trials
    return covered, max(as_pair, in_ranking), power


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
    event = to_event <= to_censoring
    event[to_event.argmin()] = True  # So that there is a comparable pair.
    return np.where(event, to_event, to_censoring), event


def _bootstrap(
    methods: list[Outcomes], patients: Ints, metric: Metric, rng: np.random.Generator
) -> Bootstrap:
    strata = BootstrapStrata.of(methods[0].truth, patients)
    return Bootstrap.of(methods, strata, metric.average, metric.bounds, rng)


def _span(shares: Floats) -> str:
    return f"{shares.min():.1%} to {shares.max():.1%}"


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
