"""Dividing a classifier's rows into those to score, to fit on, and to leave out."""

from collections import Counter
from dataclasses import replace
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.roles import SPLIT_WORDS
from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.evaluation import fingerprint
from pathforge_core.model.labels import NO_CLASS
from pathforge_core.model.problem import Problem, Severity, refuse, some, warn
from pathforge_core.model.run_summary import Granularity
from pathforge_core.model.samples import ROW_KEY, Samples, SampleTable
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.model.text import count, folded
from pathforge_core.stats.calibration import top_class, top_probability
from pathforge_core.tasks.classification import sanity_checks
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation
from pathforge_core.tasks.levels import coarser_levels

NO_TRUTH = -1
OUTSIDE = -2
UNSTATED = -2

_IF_A_CLASS = "If that is a class, list it with the others in --class-names."


def usable_rows(raw: RawPredictions) -> tuple[Ints, list[Problem]]:
    """Return the rows to score or fit on, and the file's problems, including excluded rows."""
    problems = list(raw.problems)

    def leave_out(rows: Flags, cause: str, remedy: str, severity: Severity = "warning") -> None:
        if (rows := rows & usable).any():
            named = some(map(_ids(raw).__getitem__, np.flatnonzero(rows).tolist()))
            cause = f"{count(int(rows.sum()), 'row')} left out: {cause}"
            problems.append(Problem(cause, remedy, severity, examples=named))
            usable[rows] = False

    usable = np.ones(len(raw), bool)
    truth = _truth(raw)
    for label in sorted(raw.ignored):
        marked = np.array([each == label for each in raw.truth or ()])
        leave_out(marked, f"the true label is {label}", _IF_A_CLASS if label in NO_CLASS else "")
    if raw.unprocessed is not None:
        leave_out(raw.unprocessed, "the model has not processed them", "Run it on them.")
    leave_out(
        ~has_prediction(raw),
        "a score or prediction is missing or impossible",
        "Mend them.",
    )
    if (truth != NO_TRUTH).any():
        leave_out(truth == NO_TRUTH, "the true label is blank", "Label them.")
    splits = _splits(raw.columns)
    if (splits != "").any():
        problems += sanity_checks.split_leaks(raw.columns.get("patient", []), splits)
        leave_out(splits == "train", "they are training rows", "Nothing needs doing.", "note")
        leave_out(splits == "", "the split is unknown", "Call it train, val or test.")
    if not (usable & (truth != OUTSIDE)).any() or not raw.classes:
        causes = "; ".join(problem.cause for problem in problems)
        raise refuse(f"No row can be scored ({causes})", "Check the file's columns.")
    return np.flatnonzero(usable), list(dict.fromkeys(problems))


def held_out_rows(raw: RawPredictions) -> tuple[Ints, list[Problem]]:
    """As ``usable_rows``, but without the validation rows of a file that has test rows too."""
    rows, problems = usable_rows(raw)
    return rows[~_is_for_fitting(raw, rows)], problems


def evaluation_of(raw: RawPredictions) -> ClassifierEvaluation:
    (table, row_id_prefix), problems = _sample_table(raw), _id_problems(raw)
    rows, row_problems = usable_rows(raw)
    problems += [*sanity_checks.guessed_columns(raw.resolved_columns), *row_problems]
    truth, stated = _truth(raw), _stated(raw)
    truth, predictions = truth[rows], _predictions(raw, rows, truth[rows], stated[rows])
    known, fitted = truth != OUTSIDE, _is_for_fitting(raw, rows)
    problems += sanity_checks.about_labels(raw, rows[~known & ~fitted])
    problems += sanity_checks.about_predictions(predictions.take(known), stated[rows[known]])
    samples = Samples(table, rows)
    everything = ClassifierEvaluation(
        samples, tuple(problems), predictions, row_id_prefix=row_id_prefix
    )
    out_of_distribution = replace(everything.take(~known & ~fitted), outside_labels=raw.truth or ())
    embedded, model = raw.thresholds, raw.ungrouped or raw
    return replace(
        everything.take(known & ~fitted),
        resolved_columns=replace(
            raw.resolved_columns, score_kind=predictions.scores.kind if predictions.scores else None
        ),
        granularity=Granularity(
            raw.level,
            coarser_levels(raw),
            raw.derivation,
            raw.has_combined_folds,
            raw.maximised_class,
        ),
        knows_class_order=raw.knows_class_order,
        thresholds=None
        if embedded is None
        else dict(zip(model.classes, embedded.tolist(), strict=True)),
        validation=predictions.take(known & fitted) if fitted.any() else None,
        out_of_distribution=out_of_distribution if len(out_of_distribution.samples) else None,
    )


def _is_for_fitting(raw: RawPredictions, rows: Ints) -> Flags:
    splits = _splits(raw.columns)
    if len(splits) and {"validation", "test"} <= set(splits[rows[_truth(raw)[rows] != OUTSIDE]]):
        return splits[rows] == "validation"
    return np.zeros(len(rows), bool)


def _has_ids(raw: RawPredictions) -> bool:
    return bool(raw.ids) and len(set(raw.ids or ())) == len(raw) and all(raw.ids or ())


def _sample_table(raw: RawPredictions) -> tuple[SampleTable, str]:
    """Return the samples' table, and the ``row_id_prefix`` of their evaluation."""
    columns = dict(raw.columns)
    keys, truth = columns.pop(ROW_KEY, []), raw.truth or [""] * len(raw)
    if raw.ids and _has_ids(raw):
        return SampleTable(raw.ids, columns), ""
    pairs = list(map("\n".join, zip(keys, truth, strict=False)))
    if len(set(pairs)) < len(raw):
        return SampleTable(_ids(raw), columns), fingerprint(["\n".join(raw.truth or ())])
    is_numbered = keys[0].endswith(")") and " (row " in keys[0]
    return SampleTable(_ids(raw), columns, keys), fingerprint(pairs) if is_numbered else ""


def _ids(raw: RawPredictions) -> list[str]:
    if not raw.ids:
        return [f"row {line}" for line in range(1, len(raw) + 1)]
    if _has_ids(raw):
        return raw.ids
    return [f"{name} (row {line})" for line, name in enumerate(raw.ids, 1)]


def _id_problems(raw: RawPredictions) -> list[Problem]:
    if raw.level == "tile":
        cause = "The rows are tiles, and each counts as a sample"
        return [warn(cause, "To score slides or patients, choose a level (--level).")]
    if _has_ids(raw):
        return []
    if not raw.ids:
        patients = raw.columns.get("patient") or raw.columns.get("case") or []
        labels = Counter(name for name, _ in set(zip(patients, raw.truth or (), strict=False)))
        if len(mixed := [name for name in labels if name and labels[name] > 1]) <= len(labels) / 10:
            return []
        cause = f"{count(len(mixed), 'patient')} with several labels, in rows that have no ids"
        remedy = "If the rows are of several tasks, add a column task. If they are slides, add ids."
        return [warn(cause, remedy, found=sorted(mixed))]
    repeated = [name or "(blank)" for name, n in Counter(raw.ids).items() if n > 1 or not name]
    cause = (
        f"Blank or repeated ids ({len(repeated):,}): every row counts, and is known by its number"
    )
    remedy = "Remove the rows that are there twice; or if they are tiles, choose a level (--level)."
    return [warn(cause, remedy, found=repeated)]


def _stated(raw: RawPredictions) -> Ints:
    """Return the file's predicted class codes: ``ABSTAIN`` if empty, ``UNSTATED`` if unknown."""
    if raw.predicted is None:
        return np.full(len(raw), UNSTATED)
    codes = {name: code for code, name in enumerate(raw.classes)} | {"": ABSTAIN}
    return np.array([codes.get(label, UNSTATED) for label in raw.predicted], np.intp)


def has_prediction(raw: RawPredictions) -> Flags:
    """Mark the rows that have a valid prediction. An abstention counts as one."""
    if (values := raw.scores) is None:
        stated = _stated(raw)
        if (confidence := raw.confidence) is None:
            return stated != UNSTATED
        return (stated == ABSTAIN) | ((stated >= 0) & (confidence >= 0) & (confidence <= 1.001))
    low, high = values.min(axis=1), values.max(axis=1)
    if raw.kind == "probabilities":
        usable = np.isfinite(high) & (high > 0) & (low >= -1e-3)
        # Among probabilities, the same number above 1 for every class marks a row as missing.
        is_marked = (low == high) & (high > 1.001)
        return usable & ~is_marked if (high[usable & ~is_marked] <= 1.001).all() else usable
    # Among logits, a row is missing if every class has the same non-zero integer.
    return np.isfinite(high) & ~((low == high) & (high != 0) & (high == high.round()))


def _truth(raw: RawPredictions) -> Ints:
    codes = {name: code for code, name in enumerate(raw.classes)} | {"": NO_TRUTH}
    labels = raw.truth or [""] * len(raw)
    return np.fromiter(map(codes.get, labels, repeat(OUTSIDE)), np.intp, len(labels))


def _splits(columns: dict[str, list[str]]) -> NDArray[np.str_]:
    """Read the column named "split", or else one that holds only words such as train and test."""
    for name, texts in sorted(columns.items(), key=lambda column: column[0] != "split"):
        if name != "split" and folded(texts[0]) not in SPLIT_WORDS:
            continue
        roles = {text: SPLIT_WORDS.get(folded(text), "") for text in set(texts)}
        if (any if name == "split" else all)(roles.values()):
            return np.array([roles[text] for text in texts])
    return np.array([], str)


def _predictions(raw: RawPredictions, rows: Ints, truth: Ints, stated: Ints) -> ClassPredictions:
    classes, scores = tuple(raw.classes), None
    if raw.scores is None or raw.kind is None:
        given, predicted = raw.confidence, stated
        confidence = np.full(len(rows), np.nan) if given is None else given[rows].clip(0, 1)
    else:
        scores = Scores(raw.scores, raw.kind, rows)
        top, confidence = top_class(scores), top_probability(scores)
        is_tied = scores.values[rows, stated.clip(0)] == scores.values[rows, top]
        follows = (stated >= 0) & (is_tied | raw.follows_predicted)
        predicted = np.where(follows | (stated == ABSTAIN), stated, top)
        for span, block in scores.take(other := np.flatnonzero(follows & ~is_tied)).blocks():
            probabilities = block.probabilities()
            confidence[other[span]] = probabilities[
                np.arange(len(probabilities)), stated[other[span]]
            ]
    if scores or raw.confidence is not None:
        confidence[predicted == ABSTAIN] = 0
    predictions = ClassPredictions(
        Decisions(classes, truth, predicted, confidence), scores, raw.positive
    )
    if (ungrouped := raw.ungrouped) is not None:
        by_class = _predictions(ungrouped, rows, _truth(ungrouped)[rows], _stated(ungrouped)[rows])
        return replace(predictions, ungrouped=by_class, group_of=raw.group_of)
    return predictions
