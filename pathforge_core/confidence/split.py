"""Splitting rows into those that fit thresholds and temperatures, and those that are scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pathforge_core.confidence.temperature import TemperatureFit, fit_temperature
from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.problem import refuse
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.model.text import count, plural
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.row_order import canonical_order
from pathforge_core.stats.splits import share_of_each_class, stratified_folds
from pathforge_core.workspace.scored_run import ScoredRun

Temperature = float | Literal["fitted"]
LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE = 1e-3, 1e3

FOLDS = 5
HOLDOUT_SHARE = 0.2
_SEED = 0


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    """The rows to fit on and the rows to score. ``rows`` indexes the latter in the evaluation."""

    fit: ClassPredictions
    score: ClassPredictions
    rows: Ints
    description: str
    #: Each row's cross-validation fold, if the same rows are fitted and scored.
    folds: Ints | None = None
    #: Whether some of the evaluation's rows were set aside to fit on.
    is_holdout: bool = False

    @property
    def nbytes(self) -> int:
        return self.score.scores.values.nbytes if self.score.scores else 0

    def rounds(self) -> Iterator[tuple[ClassPredictions, Flags]]:
        """Yield each fold's training rows and a mask of its held-out rows, if there are folds."""
        if self.folds is not None and self.folds.any():
            for fold in np.unique(self.folds):
                yield self.fit.take(self.folds != fold), self.folds == fold


@cached
def split_of(scored: ScoredRun, k: int, holdout: bool) -> Split:
    """Use the file's own split if it has one, or else all rows, or 20% of them if ``holdout``."""
    evaluation = scored.samples()
    predictions, rng = evaluation.predict(k), np.random.default_rng(_SEED)
    rows = np.arange(len(predictions))
    if not evaluation.is_labelled:
        return Split(predictions, predictions, rows, "There are no true labels to fit on.")
    if validation := evaluation.validation:
        sizes = (
            f"{count(len(validation), 'validation row')}, scored on {count(len(rows), 'test row')}"
        )
        return Split(validation, predictions, rows, f"Fitted on {sizes}.")
    order = canonical_order(evaluation)
    units, unit = evaluation.samples.take(order).units()
    truth, inverse = evaluation.truth[order], order.argsort()
    grouping = "" if unit == "sample" else f", keeping each {_unit_names(evaluation)} whole"
    if holdout:
        fitted = share_of_each_class(truth, units, HOLDOUT_SHARE, rng)[inverse]
        if not fitted.any():
            cause = f"No class has {plural(unit)} enough to set some aside"
            raise refuse("holdout-too-small", cause, "Fit on all rows.")
        description = (
            f"Fitted on a seeded {HOLDOUT_SHARE:.0%} of each class{grouping} "
            f"({count(int(fitted.sum()), 'row')}), scored on the other {(~fitted).sum():,}."
        )
        fit, score = predictions.take(fitted), predictions.take(~fitted)
        return Split(fit, score, rows[~fitted], description, is_holdout=True)
    folds = stratified_folds(truth, units, FOLDS, rng)[inverse]
    checked = (
        f"cross-validated values come from {folds.max() + 1} seeded, stratified folds{grouping}"
        if folds.any()
        else f"one {unit} cannot be cross-validated"
    )
    size = count(len(rows), "row")
    description = f"Fitted and scored on the same {size}, which is optimistic; {checked}."
    return Split(predictions, predictions, rows, description, folds)


@cached
def fitted_temperature(scored: ScoredRun, k: int, holdout: bool) -> TemperatureFit:
    scored.evaluate()  # Raises if the run has no true labels.
    return fit_temperature(split_of(scored, k, holdout).fit)


def resolved(temperature: Temperature, scored: ScoredRun, k: int, holdout: bool) -> float:
    if temperature != "fitted":
        return checked_temperature(temperature)
    if (fit := fitted_temperature(scored, k, holdout)).reason:
        raise refuse(
            "no-temperature", fit.reason.removesuffix("."), "Choose a temperature yourself."
        )
    return fit.temperature


def checked_temperature(temperature: float) -> float:
    if not LOWEST_TEMPERATURE <= temperature <= HIGHEST_TEMPERATURE:
        cause = f"A temperature must be from {LOWEST_TEMPERATURE:g} to {HIGHEST_TEMPERATURE:g}"
        raise refuse("bad-temperature", cause, "Choose another.")
    return temperature


def _unit_names(evaluation: Evaluation) -> str:
    kinds = evaluation.samples.unit_counts()
    known = "known " if "sample" in kinds else ""
    return known + " or ".join(kind for kind in kinds if kind != "sample")
