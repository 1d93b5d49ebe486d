"""The intervals of ECE, of the calibration slope and intercept, and of the calibration plot."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from benchmarks.fold_coverage import binary_predictions
from benchmarks.timing import Line, covers, finds, separates
from pathforge_core.confidence.risks import Risks
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.stats.repeats import Repeat, RepeatedOutcomes
from pathforge_core.stats.resampling import Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.classification.metrics.reliability import ECE

_TRIALS, _POPULATION = 300, 200_000


class Design(NamedTuple):
    patients: int
    #: Patients have from one slide up to this many, whose scores are correlated.
    slides: int = 1
    folds: int = 1
    prevalence: float = 0.3


class Model(NamedTuple):
    #: The distance between the classes, in standard deviations.
    separation: float
    #: The logits are the calibrated ones times ``scale``, plus ``shift``.
    scale: float = 1
    shift: float = 0


_DESIGNS = (
    Design(30),
    Design(60, 5),
    Design(200, 3),
    Design(1000),
    Design(100, 1, 5),
    Design(500, 3, 5),
)
_UNEQUAL = (
    (Model(1.5), Model(1.5, 3)),
    (Model(3), Model(3, 2)),
    (Model(1.5, 1.5), Model(1.5, 4)),
    (Model(2.5, 0.5), Model(4.5)),
)
#: The second pair's ECE is 0 in both runs, but noise adds far more to the first.
_EQUAL = ((Model(2, 2), Model(2, 2)), (Model(1), Model(4.5)))
_RISK_DESIGNS = (Design(30), Design(30, 5), Design(60, 1, 1, 0.1), Design(60, 5), Design(300, 3))
_RISK_MODELS = (Model(1.5), Model(3), Model(2.5, 4, 1), Model(1.5, 8, 3))


def measure(scratch: Path) -> Iterator[Line]:
    unequal, equal = (
        np.transpose([ece(*case) for case in product(_DESIGNS, pairs)])
        for pairs in (_UNEQUAL, _EQUAL)
    )
    yield covers("ECE", [*unequal[0], *equal[0]], _TRIALS)
    yield covers("Difference in ECE", [*unequal[1], *equal[1]], _TRIALS)
    yield separates("Paired test on equal ECEs", equal[2], _TRIALS)
    for design, power in zip(_DESIGNS, unequal[2].reshape(len(_DESIGNS), -1), strict=True):
        yield finds(f"Paired test on unequal ECEs; {design}", power, _TRIALS)
    rates = np.transpose([risks(*case) for case in product(_RISK_DESIGNS, _RISK_MODELS)])
    for work, covered in zip(("slope", "intercept", "plot's worst bar"), rates, strict=True):
        yield covers(f"The calibration {work}", covered, _TRIALS)


def ece(design: Design, models: tuple[Model, Model], trials: int = _TRIALS) -> Floats:
    """Return the coverage for the first run and for the difference, and how often p < 0.05."""
    rng, results = np.random.default_rng(7), []

    def outcomes(design: Design) -> tuple[list[Outcomes], BootstrapStrata]:
        truth, patients = _patients(design, rng)
        shared, runs = _noise(patients, rng), list[Outcomes]()
        folds = [np.flatnonzero(patients % design.folds == at) for at in range(design.folds)]
        for model in models:
            logits = _logits(design, model, truth, 0.8 * shared + 0.6 * _noise(patients, rng))
            repeats = [
                Repeat(ECE.measure(binary_predictions(truth[rows], logits[rows])), rows)
                for rows in folds
            ]
            mean = RepeatedOutcomes.of(("0", "1"), truth, repeats, "micro")
            runs.append(mean if design.folds > 1 else repeats[0].outcomes)
        return runs, BootstrapStrata.of(truth, patients)

    population = outcomes(Design(_POPULATION, prevalence=design.prevalence))[0]
    first, second = (
        0 if model == Model(model.separation) else run.value("micro")
        for model, run in zip(models, population, strict=True)
    )
    gap = 0 if models[0] == models[1] else second - first
    for _ in range(trials):
        drawn = Bootstrap.of(*outcomes(design), "micro", ECE.bounds, rng)
        (low, high), difference = drawn.intervals()[:, 0], drawn.difference(1, 0)
        is_covered = difference.low <= gap <= difference.high
        results.append((low <= first <= high, is_covered, difference.p < 0.05))
    return np.mean(results, axis=0)


def risks(design: Design, model: Model, trials: int = _TRIALS) -> list[float]:
    """Return the coverage for the slope, the intercept and the worst bar, where they are shown.

    The bars are those of the calibrated model, whose mean risk in a group is its true proportion.
    """
    rng = np.random.default_rng(7)

    def drawn(design: Design, model: Model) -> Risks:
        truth, patients = _patients(design, rng)
        return Risks(
            expit(_logits(design, model, truth, _noise(patients, rng))), truth > 0, patients
        )

    true = drawn(design._replace(patients=_POPULATION), model).summary()
    fits, bars = dict[str, list[bool]](slope=[], intercept=[]), []
    for _ in range(trials):
        summary, groups = drawn(design, model).summary(), drawn(design, Model(model[0])).groups()
        for name, covered in fits.items():
            if not np.isnan(low := summary[f"{name}_low"]):
                covered.append(low <= true[name] <= summary[f"{name}_high"])
        bars.append(groups["predicted"].between(groups["low"], groups["high"]))
    return [*map(fmean, fits.values()), np.mean(bars, axis=0).min()]


def _patients(design: Design, rng: np.random.Generator) -> tuple[Ints, Ints]:
    everyone = np.arange(design.patients)
    patients = np.repeat(everyone, 1 + everyone % design.slides)
    return (rng.random(design.patients) < design.prevalence).astype(np.intp)[patients], patients


def _noise(patients: Ints, rng: np.random.Generator) -> Floats:
    return 0.8 * rng.normal(size=patients[-1] + 1)[patients] + 0.6 * rng.normal(size=len(patients))


def _logits(design: Design, model: Model, truth: Ints, noise: Floats) -> Floats:
    evidence = model.separation * (model.separation * (truth - 0.5) + noise)
    return model.scale * (evidence + logit(design.prevalence)) + model.shift
