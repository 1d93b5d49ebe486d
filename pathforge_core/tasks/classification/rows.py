"""Sorting a classifier's rows into those to score, to fit on, and to leave out."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pathforge_core.formats.predictions.model import Predictions
from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.evaluation import fingerprint
from pathforge_core.model.labels import NO_CLASS
from pathforge_core.model.problem import Problem, Severity, refuse, some, warn
from pathforge_core.model.samples import Samples, SampleTable
from pathforge_core.model.scores import Forecast, Scores
from pathforge_core.model.text import count, folded
from pathforge_core.stats.calibration import top_class, top_probability
from pathforge_core.tasks.classification import doubts
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation

NO_TRUTH = -1
OUTSIDE = -2
UNSTATED = -2

_IF_A_CLASS = "If that is a class, list it with the others in --class-names."
_SPLITS = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "calibration", "cal"), "validation"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}


def evaluation_of(predictions: Predictions) -> ClassifierEvaluation:
    ids, numbering, problems = _ids(predictions)
    problems += [*doubts.guesses(predictions.reading), *predictions.problems]

    def leave_out(rows: Flags, cause: str, remedy: str, severity: Severity = "warning") -> None:
        if (rows := rows & usable).any():
            named = some(ids[row] for row in np.flatnonzero(rows).tolist())
            cause = f"{count(int(rows.sum()), 'row')} left out: {cause}"
            problems.append(Problem(cause, remedy, severity, examples=named))
            usable[rows] = False

    usable = np.ones(len(predictions), bool)
    truth, stated = _truth(predictions), _stated(predictions)
    for label in sorted(predictions.ignored):
        marked = np.array([each == label for each in predictions.truth or ()])
        leave_out(marked, f"the true label is {label}", _IF_A_CLASS * (label in NO_CLASS))
    if predictions.unprocessed is not None:
        leave_out(predictions.unprocessed, "the model has not processed them", "Run it on them.")
    leave_out(
        ~answered(predictions),
        "a score or prediction is missing or impossible",
        "Mend them.",
    )
    if (truth != NO_TRUTH).any():
        leave_out(truth == NO_TRUTH, "the true label is blank", "Label them.")
    splits = _splits(predictions.columns)
    if (splits != "").any():
        problems += doubts.split_leaks(predictions.columns.get("patient", []), splits)
        leave_out(splits == "train", "they are training rows", "Nothing needs doing.", "note")
        leave_out(splits == "", "the split is unknown", "Call it train, val or test.")
    if not (usable & (truth != OUTSIDE)).any() or not predictions.classes:
        causes = "; ".join(problem.cause for problem in problems)
        raise refuse(f"No row can be scored ({causes})", "Check the file's columns.")

    rows = np.flatnonzero(usable)
    truth, answers = truth[rows], _answers(predictions, rows, truth[rows], stated[rows])
    known, fitted = truth != OUTSIDE, np.zeros(len(rows), bool)
    if len(splits) and {"validation", "test"} <= set(splits[rows[known]]):
        fitted = splits[rows] == "validation"
    problems += doubts.about_labels(predictions, rows[~known & ~fitted])
    problems += doubts.about_answers(answers.take(known), stated[rows[known]])
    samples = Samples(SampleTable(ids, predictions.columns), rows)
    everything = ClassifierEvaluation(samples, tuple(problems), answers, numbering=numbering)
    outsiders = replace(everything.take(~known & ~fitted), outside_labels=predictions.truth or ())
    own, model = predictions.thresholds, predictions.fine or predictions
    return replace(
        everything.take(known & ~fitted),
        reading=replace(
            predictions.reading, score_kind=answers.scores.kind if answers.scores else None
        ),
        knows_class_order=predictions.knows_class_order,
        thresholds=None if own is None else dict(zip(model.classes, own.tolist(), strict=True)),
        validation=answers.take(known & fitted) if fitted.any() else None,
        outsiders=outsiders if len(outsiders.samples) else None,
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


def _stated(predictions: Predictions) -> Ints:
    """Return the file's own predictions: ``ABSTAIN`` for a blank, ``UNSTATED`` for no class."""
    if predictions.predicted is None:
        return np.full(len(predictions), UNSTATED)
    codes = {name: code for code, name in enumerate(predictions.classes)} | {"": ABSTAIN}
    return np.array([codes.get(label, UNSTATED) for label in predictions.predicted], np.intp)


def answered(predictions: Predictions) -> Flags:
    """Mark the rows that have a usable answer, of which an abstention is one."""
    if (values := predictions.scores) is None:
        stated = _stated(predictions)
        if (confidence := predictions.confidence) is None:
            return stated != UNSTATED
        return (stated == ABSTAIN) | ((stated >= 0) & (confidence >= 0) & (confidence <= 1.001))
    low, high = values.min(axis=1), values.max(axis=1)
    if predictions.kind == "probabilities":
        usable = np.isfinite(high) & (high > 0) & (low >= -1e-3)
        # Among probabilities, the same number above 1 for every class marks a row as missing.
        is_marked = (low == high) & (high > 1.001)
        return usable & ~is_marked if (high[usable & ~is_marked] <= 1.001).all() else usable
    # Among logits, so does the same whole number other than 0.
    return np.isfinite(high) & ~((low == high) & (high != 0) & (high == high.round()))


def _truth(predictions: Predictions) -> Ints:
    codes = {name: code for code, name in enumerate(predictions.classes)} | {"": NO_TRUTH}
    labels = predictions.truth or [""] * len(predictions)
    return np.array([codes.get(label, OUTSIDE) for label in labels], np.intp)


def _splits(columns: dict[str, list[str]]) -> NDArray[np.str_]:
    """Read the split column: one that is named so, else one that holds nothing but such words."""
    for name, texts in sorted(columns.items(), key=lambda column: column[0] != "split"):
        if name != "split" and folded(texts[0]) not in _SPLITS:
            continue
        roles = {text: _SPLITS.get(folded(text), "") for text in set(texts)}
        if (any if name == "split" else all)(roles.values()):
            return np.array([roles[text] for text in texts])
    return np.array([], str)


def _answers(predictions: Predictions, rows: Ints, truth: Ints, stated: Ints) -> Forecast:
    classes, scores = tuple(predictions.classes), None
    if predictions.scores is None or predictions.kind is None:
        given, predicted = predictions.confidence, stated
        confidence = np.full(len(rows), np.nan) if given is None else given[rows].clip(0, 1)
    else:
        scores = Scores(predictions.scores, predictions.kind, rows)
        top, confidence = top_class(scores), top_probability(scores)
        is_tied = scores.values[rows, stated.clip(0)] == scores.values[rows, top]
        follows = (stated >= 0) & (is_tied | predictions.follows_predicted)
        predicted = np.where(follows | (stated == ABSTAIN), stated, top)
        for span, block in scores.take(other := np.flatnonzero(follows & ~is_tied)).blocks():
            chances = block.probabilities()
            confidence[other[span]] = chances[np.arange(len(chances)), stated[other[span]]]
    if scores or predictions.confidence is not None:
        confidence[predicted == ABSTAIN] = 0
    answers = Forecast(
        Decisions(classes, truth, predicted, confidence), scores, predictions.positive
    )
    if (fine := predictions.fine) is not None:
        own = _answers(fine, rows, _truth(fine)[rows], _stated(fine)[rows])
        return replace(answers, fine=own, group_of=predictions.group_of)
    return answers
