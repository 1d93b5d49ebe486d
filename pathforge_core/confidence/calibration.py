"""The calibration of a run's confidence, before and after temperature scaling."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pathforge_core.confidence.split import Split, checked_temperature, fitted_temperature, split_of
from pathforge_core.confidence.temperature import TemperatureFit, fit_temperature
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.ratio import ratio
from pathforge_core.model.scores import FLOOR, ClassPredictions
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.calibration import (
    BINS,
    EDGES,
    confidence_bins,
    ece,
    floored,
    losses,
    tempered,
)
from pathforge_core.workspace.scored_run import ScoredRun

#: The curve of NLL against temperature uses an evenly spaced sample of at most this many scores.
_CURVE_CELLS = 2_000_000
_CLASSES_ILLUSTRATED = 12


@dataclass(frozen=True, slots=True, eq=False)
class Stage:
    """The scored rows at one temperature. ``nll`` and ``brier`` are NaN without class scores."""

    temperature: float
    decisions: Decisions
    nll: float = np.nan
    brier: float = np.nan

    def reliability(self) -> pd.DataFrame:
        """Return one row per non-empty bin. Columns: low, high, count, confidence, accuracy."""
        non_abstained = self.decisions.take(self.decisions.predicted != ABSTAIN)
        bins = confidence_bins(non_abstained.confidence)
        sizes = np.bincount(bins, minlength=BINS)
        columns = {
            "low": EDGES[:-1],
            "high": EDGES[1:],
            "count": sizes,
            "confidence": ratio(np.bincount(bins, non_abstained.confidence, BINS), sizes),
            "accuracy": ratio(np.bincount(bins, non_abstained.correct, BINS), sizes),
        }
        return pd.DataFrame(columns)[sizes > 0]


@dataclass(frozen=True, slots=True, eq=False)
class Calibration:
    """A run's calibration.

    ``stages`` always has the key ``before``. It has ``after`` if there is a temperature, and
    ``cross_validated`` if that was fitted on the scored rows.
    """

    fit: TemperatureFit
    split: Split
    stages: dict[str, Stage]
    caution: str

    @property
    def nbytes(self) -> int:
        return self.split.nbytes + 100 * len(self.split.rows)

    def among(self, decisions: Decisions) -> Self:
        """Leave the rows on which ``decisions`` abstain out of ECE and the reliability diagram.

        ``decisions`` are for all of the run's rows, such as those of a majority vote.
        """
        abstains = decisions.predicted[self.split.rows] == ABSTAIN
        stages = {}
        for name, stage in self.stages.items():
            predicted = np.where(abstains, ABSTAIN, stage.decisions.predicted)
            stages[name] = replace(stage, decisions=replace(stage.decisions, predicted=predicted))
        return replace(self, stages=stages)

    def table(self) -> pd.DataFrame:
        """Columns: stage, temperature, ece, nll, brier."""
        rows = [
            (name, stage.temperature, ece(stage.decisions), stage.nll, stage.brier)
            for name, stage in self.stages.items()
        ]
        return pd.DataFrame(rows, columns=["stage", "temperature", "ece", "nll", "brier"])


@cached
def calibration_of(
    scored: ScoredRun, k: int, holdout: bool = False, temperature: float | None = None
) -> Calibration:
    """Measure calibration at ``temperature``, or at the fitted temperature if that is None."""
    scored.evaluate()  # Raises if the run has no true labels.
    split = split_of(scored, k, holdout)
    if split.score.scores is None:
        if temperature not in (None, 1):
            split.score.all_scores()  # Raises, because a confidence alone cannot be rescaled.
        reason = "NLL, Brier and a temperature need every class's score; this run has only the top."
        stages = {"before": Stage(1, split.score.confident())}
        return Calibration(TemperatureFit(np.nan, reason), split, stages, reason)
    if temperature is not None:
        usual = calibration_of(scored, k, holdout, None)
        stages = {
            "before": usual.stages["before"],
            "after": _stage(split.score, checked_temperature(temperature)),
        }
        return replace(usual, stages=stages)
    fit, stages = fitted_temperature(scored, k, holdout), {"before": _stage(split.score, 1)}
    if not fit.reason:
        stages["after"] = _stage(split.score, fit.temperature)
        if held_out := _cross_validated(split):
            stages["cross_validated"] = held_out
    return Calibration(fit, split, stages, fit.reason or _zeros_caution(split.fit, fit))


@cached
def nll_curve(scored: ScoredRun, k: int, holdout: bool) -> pd.DataFrame:
    """The NLL of the fitted rows around the optimum. Columns: temperature, nll, is_fitted."""
    rows, fit = split_of(scored, k, holdout).fit, fitted_temperature(scored, k, holdout)
    stride = max(1, len(rows) * rows.all_scores().class_count // _CURVE_CELLS)
    rows = rows.take(np.arange(0, len(rows), stride))
    span = np.geomspace(min(1, fit.usable) / 2, max(1, fit.usable) * 3, 24)
    temperatures = np.unique([*span, 1, fit.usable])
    nll = [losses(rows, temperature).nll.mean() for temperature in temperatures]
    columns = {
        "temperature": temperatures,
        "nll": nll,
        "is_fitted": temperatures == fit.temperature,
    }
    return pd.DataFrame(columns)


def illustration(
    predictions: ClassPredictions, row: int, temperatures: list[float]
) -> pd.DataFrame:
    """Show how temperature changes the probabilities of one sample's top classes.

    Columns: temperature, label, logit, probability, cumulative.
    """
    scores = predictions.all_scores().take(np.array([row]))
    logits = (
        np.log(scores.probabilities().clip(FLOOR))
        if scores.kind == "probabilities"
        else scores.raw()
    )[0]
    order = np.argsort(-logits, kind="stable")[:_CLASSES_ILLUSTRATED]
    tables = []
    for temperature in sorted(set(temperatures)):
        probabilities = scores.probabilities(temperature)[0, order]
        columns = {
            "temperature": temperature,
            "label": [predictions.decisions.labels[code] for code in order],
            "logit": logits[order].clip(np.finfo(np.float32).min),
            "probability": probabilities,
            "cumulative": probabilities.cumsum(),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _stage(predictions: ClassPredictions, temperature: float) -> Stage:
    nll, brier = losses(predictions, temperature)
    return Stage(temperature, tempered(predictions, temperature), nll.mean(), brier.mean())


def _cross_validated(split: Split) -> Stage | None:
    """Score each fold at the temperature fitted on the others. Return None if any fit fails."""
    confidence, nll, brier = np.full((3, len(split.rows)), np.nan)
    for others, held in split.rounds():
        if (fit := fit_temperature(others)).reason:
            return None
        fold = split.score.take(held)
        confidence[held] = tempered(fold, fit.temperature).confidence
        nll[held], brier[held] = losses(fold, fit.temperature)
    if np.isnan(nll).any():
        return None
    decisions = replace(split.score.decisions, confidence=confidence)
    return Stage(np.nan, decisions, nll.mean(), brier.mean())


def _zeros_caution(rows: ClassPredictions, fit: TemperatureFit) -> str:
    if not (zeros := floored(rows)).any():
        return ""
    other = fit_temperature(rows.take(~zeros)) if not zeros.all() else fit
    without = "there is no finite optimum" if other.reason else f"it is {other.temperature:.3f}"
    drives = not abs(other.temperature / fit.temperature - 1) < 0.05
    return (
        f"{'Zero probabilities drive this fit. ' if drives else ''}"
        f"In {count(int(zeros.sum()), 'row')} the true class has a probability of 0 or nearly, "
        f"counted as {FLOOR:g}. With them T is {fit.temperature:.3f}; without, {without}. "
        "Logits would avoid this."
    )
