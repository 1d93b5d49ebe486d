"""A classifier's rows, sorted into those to score, to fit on, and to leave out."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pathforge_core.metrics.calibration import top_class, top_probability
from pathforge_core.metrics.classification import forecast_outcomes
from pathforge_core.metrics.outcomes import Outcomes
from pathforge_core.project.evaluation import Evaluation, fingerprint
from pathforge_core.project.options import Scope
from pathforge_core.readers.predictions.model import Predictions
from pathforge_core.types.arrays import Flags, Ints
from pathforge_core.types.decisions import Decisions
from pathforge_core.types.metric import Metric
from pathforge_core.types.problem import Problem, Severity, refuse, some, warn
from pathforge_core.types.samples import Samples, SampleTable
from pathforge_core.types.scores import Forecast, Scores
from pathforge_core.types.text import count, folded, look_alikes, match_names

NO_TRUTH = -1
OUTSIDE = -2

_SPLITS = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "calibration", "cal"), "validation"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}


@dataclass(frozen=True, eq=False)
class ClassifierEvaluation(Evaluation):
    """The scored rows. In a run without true labels, every ``truth`` is ``NO_TRUTH``."""

    answers: Forecast
    #: Set where ids are mere row numbers, which mean the same only in files with equal labels.
    numbering: str = ""
    #: The rows to fit on, where a split column sets them apart.
    validation: Forecast | None = None
    #: The rows whose true label is none of the model's classes.
    outsiders: "ClassifierEvaluation | None" = None
    #: The thresholds that the file itself holds.
    thresholds: dict[str, float] | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return self.answers.decisions.labels

    @property
    def truth(self) -> Ints:
        return self.answers.decisions.truth

    @property
    def nbytes(self) -> int:
        scores = self.answers.scores
        return self.samples.table.nbytes + (scores.values.nbytes if scores else 0)

    def outcomes(self, metric: Metric) -> Outcomes:
        if metric.k is not None:
            raise refuse(
                f"{metric.key} is a metric for retrieval runs",
                "For classifiers, use one without a cutoff, such as accuracy or macro_f1.",
            )
        return forecast_outcomes(self.answers, metric.name)

    def decisions(self, k: int | None) -> Decisions:
        return self.answers.decisions

    def forecast(self, k: int | None) -> Forecast:
        return self.answers

    def keys(self) -> list[str]:
        keys = super().keys()
        return [f"{self.numbering}{key}" for key in keys] if self.numbering else keys

    def take(self, chosen: Ints | Flags) -> Self:
        return replace(self, samples=self.samples.take(chosen), answers=self.answers.take(chosen))

    def within(self, scope: Scope) -> Self:
        kept = None
        if self.outsiders and (chosen := self.outsiders.samples.among(scope.slices)).any():
            kept = self.outsiders.take(chosen)
        return replace(super().within(scope), outsiders=kept)


def evaluation_of(predictions: Predictions) -> ClassifierEvaluation:
    ids, numbering, problems = _ids(predictions)
    problems += predictions.problems

    def leave_out(rows: Flags, cause: str, remedy: str, severity: Severity = "warning") -> None:
        if (rows := rows & usable).any():
            named = some(ids[row] for row in np.flatnonzero(rows).tolist())
            cause = f"{count(int(rows.sum()), 'row')} left out: {cause}"
            problems.append(Problem(cause, remedy, severity, examples=named))
            usable[rows] = False

    usable = np.ones(len(predictions), bool)
    leave_out(
        ~_answered(predictions), "a score or prediction is missing or impossible", "Mend them."
    )
    truth = _truth(predictions)
    if (truth != NO_TRUTH).any():
        leave_out(truth == NO_TRUTH, "the true label is blank", "Label them.")
    splits = np.array(
        [_SPLITS.get(folded(text), "") for text in predictions.columns.get("split", ())]
    )
    if (splits != "").any():
        problems += _split_leaks(predictions.columns.get("patient", []), splits)
        leave_out(splits == "train", "they are training rows", "Nothing needs doing.", "note")
        leave_out(splits == "", "the split is unknown", "Call it train, val or test.")
    if not (usable & (truth != OUTSIDE)).any():
        causes = "; ".join(problem.cause for problem in problems)
        raise refuse(f"No row can be scored ({causes})", "Check the file's columns.")

    rows = np.flatnonzero(usable)
    truth, answers = truth[rows], _answers(predictions, rows, truth[rows], problems)
    known, fitted = truth != OUTSIDE, np.zeros(len(rows), bool)
    if len(splits) and {"validation", "test"} <= set(splits[rows[known]]):
        fitted = splits[rows] == "validation"
    problems += _label_problems(predictions, rows[~known & ~fitted])
    samples = Samples(SampleTable(ids, predictions.columns), rows)
    everything = ClassifierEvaluation(samples, tuple(problems), answers, numbering)
    own = predictions.thresholds
    return replace(
        everything.take(known & ~fitted),
        thresholds=None if own is None else dict(zip(everything.labels, own.tolist(), strict=True)),
        validation=answers.take(known & fitted) if fitted.any() else None,
        outsiders=everything.take(~known & ~fitted) if (~known & ~fitted).any() else None,
    )


def _ids(predictions: Predictions) -> tuple[list[str], str, list[Problem]]:
    ids = predictions.ids
    if ids and len(set(ids)) == len(ids) and all(ids):
        return ids, "", []
    lines = range(1, len(predictions) + 1)
    numbering = fingerprint(["\n".join(predictions.truth or ())])
    if not ids:
        return [f"row {line}" for line in lines], numbering, []
    repeated = [name or "(blank)" for name, times in Counter(ids).items() if times > 1 or not name]
    cause = (
        f"Blank or repeated ids ({len(repeated):,}): every row counts, and is known by its number"
    )
    problem = warn(cause, "Remove the rows that are there twice, if any.", found=repeated)
    return (
        [f"{name} (row {line})" for name, line in zip(ids, lines, strict=True)],
        numbering,
        [problem],
    )


def _answered(predictions: Predictions) -> Flags:
    if (values := predictions.scores) is None:
        named = np.array([bool(label) for label in predictions.predicted or ()])
        confidence = predictions.confidence
        return named if confidence is None else named & (confidence >= 0) & (confidence <= 1.001)
    low, high = values.min(axis=1), values.max(axis=1)
    if predictions.kind == "probabilities":
        return np.isfinite(high) & (high > 0) & (low >= -1e-3)
    return np.isfinite(high)


def _truth(predictions: Predictions) -> Ints:
    codes = {name: code for code, name in enumerate(predictions.classes)} | {"": NO_TRUTH}
    labels = predictions.truth or [""] * len(predictions)
    return np.array([codes.get(label, OUTSIDE) for label in labels], np.intp)


def _answers(
    predictions: Predictions, rows: Ints, truth: Ints, problems: list[Problem]
) -> Forecast:
    classes = tuple(predictions.classes)
    stated = np.array(match_names(predictions.predicted or (), classes), np.intp)
    if predictions.scores is None or predictions.kind is None:
        given = predictions.confidence
        confidence = np.full(len(rows), np.nan) if given is None else given[rows].clip(0, 1)
        return Forecast(Decisions(classes, truth, stated[rows], confidence), None)
    scores = Scores(predictions.scores, predictions.kind, rows)
    top = top_class(scores)
    if len(stated):
        score_of = scores.values[rows, stated[rows]], scores.values[rows, top]
        if differing := int(((stated[rows] >= 0) & (score_of[0] != score_of[1])).sum()):
            cause = f"In {count(differing, 'row')} the file's prediction is not the top score"
            problems.append(warn(cause, "The top score is used. Check the score columns' names."))
    if predictions.kind == "probabilities":
        totals = scores.values.sum(axis=1, dtype=float, where=np.isfinite(scores.values))[rows]
        if uneven := int((abs(totals - 1) > 0.05).sum()):
            cause = f"In {count(uneven, 'row')} the probabilities do not sum to 1"
            problems.append(
                warn(cause, "Each is divided by its sum. Check that no class is missing.")
            )
    return Forecast(Decisions(classes, truth, top, top_probability(scores)), scores)


def _split_leaks(patients: list[str], splits: NDArray[np.str_]) -> list[Problem]:
    sides = set(zip(patients, splits.tolist(), strict=False))
    times = Counter(patient for patient, split in sides if patient and split)
    if not (shared := sorted(patient for patient in times if times[patient] > 1)):
        return []
    cause = f"Leakage: {count(len(shared), 'patient')} in more than one split"
    return [warn(cause, "Split by patient, or the scores flatter the model.", found=shared)]


def _label_problems(predictions: Predictions, outsiders: Ints) -> list[Problem]:
    labels, problems = predictions.truth or [], []
    if len(outsiders):
        problems.append(
            warn(
                f"{count(len(outsiders), 'row')} left out of the scores as out-of-distribution: "
                "the true label is none of the model's classes",
                "See them under Calibration, or correct the labels if they are misspelled.",
                found=dict.fromkeys(labels[row] for row in outsiders.tolist()),
            )
        )
    if alike := look_alikes([*predictions.classes, *filter(None, dict.fromkeys(labels))]):
        cause = (
            "Some labels differ only in case, spacing or a number's spelling, and are kept apart"
        )
        problems.append(warn(cause, "Spell them alike if they are one label.", found=alike))
    return problems
