"""The bands of ROC and Kaplan-Meier curves, the hazard ratio and the log-rank test."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from benchmarks.cohorts import Cohort
from benchmarks.fold_coverage import binary_predictions
from benchmarks.timing import Line, covers, separates
from pathforge_core.model.arrays import Floats
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.stats.curves import CurveOutcomes
from pathforge_core.stats.roc_band import RATES, RunCurves, roc_band
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.tasks.classification.metrics.auroc import share_beaten
from pathforge_core.tasks.survival.risk_groups import RiskGroups

_ROC_TRIALS, _SURVIVAL_TRIALS = 300, 300
#: Each cohort, whose ``recall`` is the true AUROC, and its number of folds.
ROC_CASES = (
    (Cohort("135, 25 positive", [135, 25], 0.87), 1),
    (Cohort("20, 20 positive", [20, 20], 0.98), 1),
    (Cohort("20, 200 positive", [20, 200], 0.95), 1),
    (Cohort("120, 80 positive, 1–3 slides", [120, 80], 0.7, (1, 3, 2)), 1),
    (Cohort("100, 50 positive", [100, 50], 0.85), 5),
    (Cohort("4 of 30, 2 slides", [30] * 4, 0.8, (2,)), 1),
    (Cohort("100, 30, 5", [100, 30, 5], 0.93), 1),
)
_GROUP_SIZES = ((10, 10, 10), (20, 20, 20), (95, 5), (100, 20), (100, 100))
#: The true survival at the times at which the bands are checked.
_SURVIVALS = np.array([0.99, 0.95, 0.9, 0.75, 0.5, 0.25, 0.1, 0.05])


def measure(scratch: Path) -> Iterator[Line]:
    yield covers("A ROC band, at its worst point", [roc(*case) for case in ROC_CASES], _ROC_TRIALS)
    cases = product(_GROUP_SIZES, (0.2, 0.7))
    band, ratio, apart = np.transpose([survival(*case) for case in cases])
    yield covers("A Kaplan-Meier band, at its worst point", band, _SURVIVAL_TRIALS)
    yield covers("The hazard ratio", ratio, _SURVIVAL_TRIALS)
    yield separates("The log-rank test on equal groups", apart, _SURVIVAL_TRIALS)


def roc(cohort: Cohort, folds: int, trials: int = _ROC_TRIALS) -> float:
    """Return the lowest coverage over the false positive rates. Scores are binormal."""
    rng, strata = np.random.default_rng(8), BootstrapStrata.of(cohort.truth, cohort.units)
    gap, classes = np.sqrt(2) * ndtri(cohort.recall), len(cohort.labels)
    true, covered = ndtr(gap + ndtri(RATES)), np.zeros(len(RATES))
    for _ in range(trials):
        noise = np.column_stack([cohort.luck(rng) for _ in range(classes)])
        scores, runs = noise + gap * np.eye(classes)[cohort.truth], []
        for rows in (np.flatnonzero(cohort.units % folds == fold) for fold in range(folds)):
            truth = cohort.truth[rows]
            predictions = binary_predictions(truth, scores[rows, 1])
            if classes > 2:
                decisions = Decisions(cohort.labels, truth, truth, np.ones(len(rows)))
                predictions = ClassPredictions(decisions, Scores(scores, "log-probabilities", rows))
            curves = CurveOutcomes.of(predictions, share_beaten, is_symmetric=True)
            runs.append(RunCurves(curves, rows, list(range(classes)) if classes > 2 else [1]))
        _, low, high = roc_band(runs, strata, rng)
        covered += (low <= true) & (true <= high)
    return float(covered.min() / trials)


def survival(sizes: tuple[int, ...], censored: float, trials: int = _SURVIVAL_TRIALS) -> Floats:
    """Return the coverage of the worst point of a band and of a hazard ratio, and the test's size.

    The coverage is among the trials that show an interval, where a tenth of them or more do.
    """
    rng, patients, groups = np.random.default_rng(8), sum(sizes), len(sizes)
    codes = np.repeat(range(groups), sizes)

    def drawn(ratio: float) -> RiskGroups:
        to_event = rng.exponential(ratio ** -(codes / (groups - 1)))
        to_censoring = rng.exponential((1 - censored) / censored, patients)
        columns = {"time": np.minimum(to_event, to_censoring), "event": to_event <= to_censoring}
        group = pd.Categorical.from_codes(codes, ["a", "b", "c"][:groups])
        return RiskGroups(pd.DataFrame({"group": group, **columns}), 1, patients, 0)

    times, results = -np.log(_SURVIVALS), []
    for _ in range(trials):
        unequal = drawn(3.0)
        curve, ratio = unequal.curves().query("group == 'a'"), unequal.hazard_ratios().iloc[-1]
        points = curve.iloc[curve["time"].searchsorted(times, "right") - 1]
        low = np.append(points["low"].where(times <= curve["time"].max()), ratio["low"])
        high, true = np.append(points["high"], ratio["high"]), np.append(_SURVIVALS, 3)
        covered = np.where(np.isnan(low), np.nan, (low <= true) & (true <= high))
        results.append([*covered, drawn(1.0).log_rank_p() < 0.05])
    table = pd.DataFrame(results, dtype=float)
    *band, covered, apart = table.mean().where(table.count() >= trials / 10)
    return np.array([np.nanmin(band), covered, apart])
