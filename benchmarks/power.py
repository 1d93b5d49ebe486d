"""How often a worse method is found out, beside a plain stratified bootstrap of the patients.

Error rates alone would reward a test that never rejects.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from benchmarks.fold_coverage import binary_predictions
from benchmarks.timing import Line
from pathforge_core.model.arrays import Floats
from pathforge_core.stats.resampling import DRAWS, Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.classification.task import CLASSIFICATION

_TRIALS, _EQUAL_METHODS, _NEGATIVES, _POSITIVES = 500, 10, 135, 25
_TRUTH = np.repeat([0, 1], [_NEGATIVES, _POSITIVES])


class Case(NamedTuple):
    auroc: float
    worse_auroc: float
    #: Between two methods' scores of one patient, within a class.
    correlation: float
    least_power: float = 0


class Rates(NamedTuple):
    """Shares of the trials."""

    #: The worse method is not tied with the best of ten.
    excluded: float
    #: Some method is not tied with the best of ten equal ones.
    falsely_separated: float
    #: The paired test of the worse method against one other gives p < 0.05.
    significant: float


CASES = (Case(0.87, 0.71, 0.5, least_power=0.75), Case(0.87, 0.71, 0), Case(0.98, 0.88, 0.5))


def measure(scratch: Path) -> Iterator[Line]:
    for case in CASES:
        ours, plain = simulate(case)
        where = f"AUROC {case.worse_auroc} against {case.auroc}, correlation {case.correlation}"
        power = f"≥ {case.least_power:.0%}" if case.least_power else "none"
        checks = (
            ("The worse of ten methods is excluded", power, ours.excluded >= case.least_power),
            ("Any of ten equal methods is excluded", "≤ 7%", ours.falsely_separated <= 0.07),
            ("The paired test finds the worse", "none", True),
        )
        for (work, target, met), rate, baseline in zip(checks, ours, plain, strict=True):
            beside = f"Plain bootstrap, {baseline:.1%}"
            yield Line(f"{work}; {where}", f"{rate:.1%}", beside, "", target, met)


def simulate(case: Case, trials: int = _TRIALS) -> tuple[Rates, Rates]:
    """Return our rates, and the plain bootstrap's on the same scores."""
    rng, metric = np.random.default_rng(5), CLASSIFICATION.metrics["auroc"]
    strata = BootstrapStrata.of(_TRUTH, np.arange(len(_TRUTH)))
    gaps = np.sqrt(2) * ndtri([case.worse_auroc, *[case.auroc] * _EQUAL_METHODS])
    with_worse, equals = list(range(_EQUAL_METHODS)), list(range(1, _EQUAL_METHODS + 1))
    ours, plain = [], []
    for _ in range(trials):
        noise = np.sqrt(1 - case.correlation) * rng.normal(size=(len(gaps), len(_TRUTH)))
        noise += np.sqrt(case.correlation) * rng.normal(size=len(_TRUTH))
        scores = gaps[:, None] * _TRUTH + noise
        runs = [metric.measure(binary_predictions(_TRUTH, each)) for each in scores]
        drawn = Bootstrap.of(runs, strata, metric.average, metric.bounds, rng)
        is_significant = bool(drawn.difference(0, 1).p < 0.05)
        ours.append((not drawn.ties(with_worse)[0], not drawn.ties(equals).all(), is_significant))
        values, draws = drawn.values, _plain_draws(scores, rng)
        plain.append(
            (
                0 not in _plain_ties(values, draws, with_worse),
                _plain_ties(values, draws, equals) != equals,
                bool(np.prod(np.percentile(draws[:, 0] - draws[:, 1], [2.5, 97.5])) > 0),
            )
        )
    return Rates(*np.mean(ours, axis=0)), Rates(*np.mean(plain, axis=0))


def _plain_draws(scores: Floats, rng: np.random.Generator) -> Floats:
    """Return each method's AUROC in each resample, with shape (draws, methods)."""
    negatives, positives = (
        rng.multinomial(size, np.full(size, 1 / size), DRAWS) / size
        for size in (_NEGATIVES, _POSITIVES)
    )
    wins = scores[:, None, _NEGATIVES:] > scores[:, :_NEGATIVES, None]
    return ((negatives @ wins) * positives).sum(axis=2).T


def _plain_ties(values: Floats, draws: Floats, methods: list[int]) -> list[int]:
    """Drop the methods beyond the 95th percentile of the errors' range, until none is."""
    margin = np.percentile(np.ptp((draws - values)[:, methods], axis=1), 95)
    kept = [at for at in methods if values[methods].max() - values[at] <= margin]
    return kept if kept == methods else _plain_ties(values, draws, kept)
