"""A classifier's figures in one record, as ``classify`` prints them."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import pandas as pd

from pathforge_core.confidence.calibration import calibration_of
from pathforge_core.confidence.outsiders import outsider_count
from pathforge_core.confidence.own_file import has_thresholds
from pathforge_core.confidence.plan import Plan
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.formats.training import read_training_curves, read_training_metrics
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.stats.confusion import UNCLASSIFIED, Confusion
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.workspace.entry import Entry

_OF_ALL_ROWS = ("accuracy", "macro_f1", "weighted_f1", "macro_precision", "macro_recall")
_CALIBRATION = ("ece", "nll", "brier")
_SUFFIXES = {"Before": "", "After": "_after", "After, cross-validated": "_cross_validated"}
_CURVES = {
    "ROC": ("roc_curves", "fpr", "tpr"),
    "Precision and recall": ("pr_curves", "recall", "precision"),
    "Calibration": ("calibration_curves", "prob_pred", "prob_true"),
}


def classifier_record(entry: Entry, holdout: bool = False) -> tuple[dict[str, Any], list[Problem]]:
    """Give every key for every run, with NaN or None for what the run cannot tell.

    With ``holdout``, every figure is of the 80% that were not fitted on.
    """
    run = cast(ClassifierRun, entry.run)
    card = run.scorecard(entry.scope)
    problems = list(card.problems)
    figures = [*_OF_ALL_ROWS, "temperature"]
    figures += [name + suffix for suffix in _SUFFIXES.values() for name in _CALIBRATION]
    record: dict[str, Any] = {
        "run": run.id,
        "name": entry.name,
        "path": run.path,
        "status": card.status,
        "scores": run.score_kind or None,
        **dict.fromkeys(("n", "n_out_of_distribution")),
        **dict.fromkeys(figures, math.nan),
        **dict.fromkeys(("per_class", "predicted", "accepted", "read_as")),
    }
    if card.status == "unreadable":
        return record, problems
    evaluation = run.predictions(entry.scope)
    record["read_as"] = {role: list(names) for role, names in evaluation.reading.columns.items()}
    if evaluation.saved:
        record |= {name: card.known(Metric.parse(name)) for name in _OF_ALL_ROWS}
        return record | {"n": evaluation.saved.size}, problems
    if card.scored:
        with suppress(InputError):  # A summary, or predictions without a confidence.
            calibration = calibration_of(entry, None, holdout, None)
            evaluation = evaluation.take(calibration.split.rows)
            record["temperature"] = calibration.fit.temperature
            for stage in calibration.table().to_dict("records"):
                record |= {name + _SUFFIXES[stage["stage"]]: stage[name] for name in _CALIBRATION}
            if calibration.caution and run.score_kind:
                problems.append(run.own(warn(calibration.caution.removesuffix("."), "")))
        for metric in map(Metric.parse, _OF_ALL_ROWS):
            record[metric.name] = evaluation.outcomes(metric).value(metric.average)
        per_class = Confusion.of(evaluation.decisions(None), UNCLASSIFIED).per_class()
        record["per_class"] = per_class.set_index("label").to_dict("index")
        record["n_out_of_distribution"] = outsider_count(entry)
    record["n"] = len(evaluation.samples)
    predicted = pd.Series(evaluation.decisions(None).predicted).value_counts()
    record["predicted"] = {
        label: int(predicted.get(at, 0)) for at, label in enumerate(evaluation.labels)
    }
    if has_thresholds(run):
        try:
            thresholds = thresholds_of(entry, None, Plan("file", holdout=holdout))
            record["accepted"] = thresholds.counts().set_index("label")["after"].to_dict()
            problems += thresholds.problems
        except InputError as error:
            problems.append(run.own(error.problem))
    return record, problems


def saved_training_metrics(run: ClassifierRun) -> pd.DataFrame:
    """Columns: metric, saved."""
    saved = read_training_metrics(run.source.data[1].path)
    return pd.DataFrame({"metric": list(saved), "saved": pd.array(list(saved.values()), "float64")})


def saved_curves(run: ClassifierRun) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each kind of curve that training saved. Columns: label, then x and y by their names."""
    document = read_training_curves(run.source.data[0].path)
    for title, (key, x, y) in _CURVES.items():
        rows = [
            (label, *point)
            for label, curve in getattr(document, key).items()
            if isinstance(curve.get(x), list) and isinstance(curve.get(y), list)
            for point in zip(curve[x], curve[y], strict=False)
        ]
        if rows:
            yield title, pd.DataFrame(rows, columns=["label", x, y])
