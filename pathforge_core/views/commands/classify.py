"""The output of the ``classify`` command: every metric of each classifier."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from pathforge_core.confidence.calibration import calibration_of
from pathforge_core.confidence.out_of_distribution import out_of_distribution_count
from pathforge_core.confidence.threshold_config import ThresholdConfig
from pathforge_core.confidence.threshold_files import has_thresholds
from pathforge_core.confidence.thresholds import scored_after, thresholds_of
from pathforge_core.model.decisions import UNCLASSIFIED
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.problem import InputError, Problem, note
from pathforge_core.stats.confusion import Confusion
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Records, Table, View, caution
from pathforge_core.workspace.scored_run import ScoredRun

_SUFFIXES = {"before": "", "after": "_after", "cross_validated": "_cross_validated"}
_CALIBRATION = ("ece", "nll", "brier")
#: Programs may read CSV columns by position, so any other metric comes after these.
_FIRST_FIGURES = (
    *("accuracy", "macro_f1", "weighted_f1", "macro_precision", "macro_recall", "temperature"),
    *(name + suffix for suffix in _SUFFIXES.values() for name in _CALIBRATION),
    *("auroc", "kappa", "kappa_quadratic", "pr_auc", "mcc"),
)
_NESTED = ["per_class", "predicted", "accepted", "read_as"]
_COLUMNS_FITTING = 4

Described = tuple[dict[str, Any], list[Problem]]


def classifiers(described: Sequence[Described], *, upright: bool) -> View:
    """Make a row for each run. With ``upright``, a few runs get a column each instead."""
    records = pd.DataFrame([record for record, _ in described], dtype=object)
    frame = records.drop(columns=_NESTED).infer_objects()
    frame = frame.astype({"n": "Int64", "n_out_of_distribution": "Int64"})
    sheet = Sheet("classifiers", frame.dropna(axis=1, how="all") if upright else frame, decimals=4)
    if upright and len(records) <= _COLUMNS_FITTING:
        transposed = sheet.printed().drop(columns="path").set_index("run").T
        sheet = Sheet(sheet.name, transposed.rename_axis("run").reset_index())
    problems = (problem for _, run_problems in described for problem in run_problems)
    return View([*problems, Records(records), Table(sheet)])


def describe(scored: ScoredRun, holdout: bool = False) -> Described:
    """Return a run's record and problems. Keys that do not apply to it are NaN or None.

    With ``holdout``, every value is computed on the 80% of samples that were not fitted on.
    """
    run, summary, problems = scored.run, scored.summary, list(scored.summary.problems)
    record: dict[str, Any] = {
        "run": run.id,
        "name": scored.name,
        "path": run.path,
        "status": summary.status,
        "scores": summary.resolved_columns.score_kind,
        **dict.fromkeys(("n", "n_out_of_distribution")),
        **dict.fromkeys((*_FIRST_FIGURES, *CLASSIFICATION.metrics), math.nan),
        **dict.fromkeys(_NESTED),
    }
    if summary.status == "unreadable":
        return record, problems
    record["read_as"] = {
        role: list(names) for role, names in summary.resolved_columns.columns.items()
    }
    if summary.saved:
        record |= {name: scored.value(metric) for name, metric in CLASSIFICATION.metrics.items()}
        return record | {"n": summary.comparability.sample_count}, problems
    evaluation = run.load(scored.scope).categorical()
    if summary.is_recomputed:
        with suppress(InputError):  # A summary, or predictions without a confidence.
            calibration = calibration_of(scored, 0, holdout, None)
            evaluation = evaluation.take(calibration.split.rows)
            record["temperature"] = calibration.fit.temperature
            for stage in calibration.table().to_dict("records"):
                record |= {name + _SUFFIXES[stage["stage"]]: stage[name] for name in _CALIBRATION}
            if calibration.caution and summary.resolved_columns.score_kind:
                problems.append(run.attribute(caution(calibration.caution)))
        problems += map(run.attribute, _add_metrics(record, evaluation))
        per_class = Confusion.of(evaluation.decisions(0), UNCLASSIFIED).per_class()
        record["per_class"] = per_class.set_index("label").to_dict("index")
        record["n_out_of_distribution"] = out_of_distribution_count(scored)
    record["n"] = len(evaluation.samples)
    times = pd.Series(evaluation.decisions(0).predicted).value_counts()
    record["predicted"] = {
        label: int(times.get(at, 0)) for at, label in enumerate(evaluation.labels)
    }
    if has_thresholds(run):
        try:
            thresholds = thresholds_of(scored, 0, ThresholdConfig("file", holdout=holdout))
            after = scored_after(scored, 0, thresholds.threshold_config)[1]
            record["accepted"] = dict(zip(after.labels, after.counts().tolist(), strict=True))
            problems += thresholds.problems
        except InputError as error:
            problems.append(run.attribute(error.problem))
    return record, problems


def _add_metrics(record: dict[str, Any], evaluation: Evaluation) -> list[Problem]:
    """Add the metrics to ``record``. Return their remarks, and why any is missing."""
    notes = []
    for name, metric in CLASSIFICATION.metrics.items():
        if name not in _CALIBRATION:
            try:
                outcomes = evaluation.outcomes(metric)
                record[name] = outcomes.value(metric.average)
                if outcomes.remark:
                    notes.append(caution(f"{metric.title}: {outcomes.remark}", "note"))
            except InputError as error:
                notes.append(note(error.problem.code, error.problem.cause, error.problem.remedy))
    return notes
