"""The summary that PathForge's training saves: a confusion matrix, and metrics beside it."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from pathforge_core.formats.training import read_training_curves, read_training_metrics
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.metric import AVERAGES, Metric
from pathforge_core.model.problem import InputError, warn
from pathforge_core.model.samples import Samples, SampleTable
from pathforge_core.model.scores import Forecast
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation, SavedFigures

#: PathForge may log in single precision.
_TOLERANCE = 1e-6


def summary_evaluation(curves_file: Path, metrics_file: Path, run: str) -> ClassifierEvaluation:
    """Unfold the confusion matrix into nameless rows, which give back the same counts."""
    curves = read_training_curves(curves_file)
    counts = np.ravel(curves.confusion_matrix)
    truth, predicted = np.divmod(np.repeat(np.arange(len(counts)), counts), len(curves.labels))
    decisions = Decisions(tuple(curves.labels), truth, predicted, np.full(len(truth), np.nan))
    samples = Samples(SampleTable([""] * len(truth), {}), np.arange(len(truth)))
    evaluation = ClassifierEvaluation(samples, (), Forecast(decisions, None), numbering=run)
    saved: dict[str, float] = {}
    with suppress(InputError):
        read = read_training_metrics(metrics_file).items()
        saved = {name: value for name, value in read if value is not None and math.isfinite(value)}
    if _is_whole(evaluation, saved):
        return evaluation
    figures = _figures(decisions, saved)
    return replace(evaluation, problems=(figures.problem,), saved=figures)


def _is_whole(evaluation: ClassifierEvaluation, saved: dict[str, float]) -> bool:
    """PathForge's matrix has only the classes of the validation set, and drops the rest."""
    outcomes = evaluation.outcomes(Metric("accuracy"))
    gaps = [
        abs(outcomes.value(average) - saved[name])
        for average, name in zip(AVERAGES, ("balanced_accuracy", "accuracy"), strict=True)
        if name in saved
    ]
    has_every_class = list(evaluation.labels) == list(map(str, range(len(evaluation.labels))))
    return max(gaps) <= _TOLERANCE if gaps else has_every_class


def _figures(decisions: Decisions, saved: dict[str, float]) -> SavedFigures:
    right, accuracy = int(decisions.correct.sum()), saved.get("accuracy", math.nan)
    size = round(right / accuracy) if right and accuracy > 0 else None
    values = {"accuracy": (saved.get("balanced_accuracy", math.nan), accuracy)}
    if len(decisions.labels) > 1:  # With two classes in all, PathForge's F1 is of class 1 alone.
        values["macro_f1"] = saved.get("f1", math.nan), math.nan
    counted = f"{len(decisions.truth):,} of the {size:,}" if size else "perhaps not all"
    problem = warn(
        f"The confusion matrix counts {counted} samples: PathForge leaves out those predicted as "
        "a class that validation lacks",
        "Accuracy and macro F1 are the saved ones; those of single classes would be too high.",
    )
    return SavedFigures(values, size, problem)
