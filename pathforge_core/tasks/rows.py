"""Dividing a file's rows into those to score, to fit on, and to leave out."""

from collections import Counter
from itertools import compress, repeat

import numpy as np
from numpy.typing import NDArray

from pathforge_core.formats.predictions.model import CENSORED_MARK, RawPredictions
from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.decisions import ABSTAIN
from pathforge_core.model.evaluation import as_targets, fingerprint
from pathforge_core.model.labels import NO_CLASS
from pathforge_core.model.leakage import in_several, leakage
from pathforge_core.model.numbers import numbers_of
from pathforge_core.model.problem import Problem, Severity, refuse, some, warn
from pathforge_core.model.run_summary import Granularity
from pathforge_core.model.samples import FAULT, ROW_KEY, SampleTable
from pathforge_core.model.text import count, normalize_name
from pathforge_core.model.vocabulary import SPLIT_WORDS
from pathforge_core.tasks.levels import coarser_levels

NO_TRUTH = -1
OUTSIDE = -2
UNSTATED = -2

_IF_A_CLASS = "If that is a class, list it with the others in `class_names`."


def usable_rows(raw: RawPredictions) -> tuple[Ints, list[Problem]]:
    """Return the rows to score or fit on, and the file's problems, including excluded rows."""
    problems = list(raw.problems)

    def leave_out(rows: Flags, cause: str, remedy: str, severity: Severity = "warning") -> None:
        if (rows := rows & usable).any():
            named = some(map(row_names(raw).__getitem__, np.flatnonzero(rows).tolist()))
            cause = f"{count(int(rows.sum()), 'row')} left out: {cause}"
            problems.append(Problem("rows-left-out", cause, remedy, severity, examples=named))
            usable[rows] = False

    usable = np.ones(len(raw), bool)
    truth = true_classes(raw)
    faults = np.array(raw.columns.get(FAULT, ()))
    for fault in sorted(set(faults.tolist()) - {""}):
        leave_out(faults == fault, fault, "Mend them.")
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
    splits = splits_in(raw.columns)
    if (splits != "").any():
        patients = compress(raw.columns.get("patient", []), splits != "")
        problems += leakage(in_several(patients, splits[splits != ""].tolist()), "split")
        leave_out(splits == "train", "they are training rows", "Nothing needs doing.", "note")
        leave_out(splits == "", "the split is unknown", "Call it train, val or test.")
    if not (usable & (truth != OUTSIDE)).any() or not (raw.classes or raw.holds_values):
        causes = "; ".join(problem.cause for problem in problems)
        raise refuse(
            "no-usable-rows", f"No row can be scored ({causes})", "Check the file's columns."
        )
    return np.flatnonzero(usable), list(dict.fromkeys(problems))


def held_out_rows(raw: RawPredictions) -> tuple[Ints, list[Problem]]:
    """As ``usable_rows``, but without the validation rows of a file that has test rows too."""
    rows, problems = usable_rows(raw)
    return rows[~is_for_fitting(raw, rows)], problems


def granularity_of(raw: RawPredictions) -> Granularity:
    return Granularity(
        raw.level,
        coarser_levels(raw),
        raw.derivation,
        raw.has_combined_folds,
        raw.maximised_class,
        raw.merged_level,
    )


def is_for_fitting(raw: RawPredictions, rows: Ints) -> Flags:
    splits = splits_in(raw.columns)
    if len(splits) and {"validation", "test"} <= set(
        splits[rows[true_classes(raw)[rows] != OUTSIDE]]
    ):
        return splits[rows] == "validation"
    return np.zeros(len(rows), bool)


def _has_ids(raw: RawPredictions) -> bool:
    return bool(raw.ids) and len(set(raw.ids or ())) == len(raw) and all(raw.ids or ())


def sample_table(raw: RawPredictions) -> tuple[SampleTable, str]:
    """Return the samples' table, and the ``row_id_prefix`` of their evaluation."""
    columns = dict(raw.columns)
    columns.pop(FAULT, None)
    keys = columns.pop(ROW_KEY, [])
    if raw.ids and _has_ids(raw):
        return SampleTable(raw.ids, columns), ""
    truth = raw.truth or [""] * len(raw)
    if raw.holds_values:  # A censored time ends in a mark.
        numbers = as_targets(numbers_of([text.rstrip(CENSORED_MARK) for text in truth]))
        truth = [
            f"{x}{text.endswith(CENSORED_MARK)}" for x, text in zip(numbers, truth, strict=True)
        ]
    pairs = list(map("\n".join, zip(keys, truth, strict=False)))
    if len(set(pairs)) < len(raw):
        return SampleTable(row_names(raw), columns), fingerprint(["\n".join(truth)])
    is_numbered = keys[0].endswith(")") and " (row " in keys[0]
    return SampleTable(row_names(raw), columns, keys), fingerprint(pairs) if is_numbered else ""


def row_names(raw: RawPredictions) -> list[str]:
    if not raw.ids:
        return [f"row {line}" for line in range(1, len(raw) + 1)]
    if _has_ids(raw):
        return raw.ids
    return [f"{name} (row {line})" for line, name in enumerate(raw.ids, 1)]


def id_problems(raw: RawPredictions) -> list[Problem]:
    if raw.level == "tile":
        cause = "The rows are tiles, and each counts as a sample"
        return [warn("tile-rows", cause, "To score slides or patients, choose a level (`level`).")]
    if _has_ids(raw):
        return []
    if not raw.ids:
        patients = raw.columns.get("patient") or raw.columns.get("case") or []
        labels = Counter(name for name, _ in set(zip(patients, raw.truth or (), strict=False)))
        if len(mixed := [name for name in labels if name and labels[name] > 1]) <= len(labels) / 10:
            return []
        cause = f"{count(len(mixed), 'patient')} with several labels, in rows that have no ids"
        remedy = "If the rows are of several tasks, add a column task. If they are slides, add ids."
        return [warn("mixed-patients", cause, remedy, found=sorted(mixed))]
    repeated = [name or "(blank)" for name, n in Counter(raw.ids).items() if n > 1 or not name]
    cause = (
        f"Blank or repeated ids ({len(repeated):,}): every row counts, and is known by its number"
    )
    remedy = "Give each row an id of its own; or if they are tiles, choose a level (`level`)."
    return [warn("repeated-ids", cause, remedy, found=repeated)]


def stated_classes(raw: RawPredictions) -> Ints:
    """Return the file's predicted class codes: ``ABSTAIN`` if empty, ``UNSTATED`` if unknown."""
    if raw.predicted is None:
        return np.full(len(raw), UNSTATED)
    codes = {name: code for code, name in enumerate(raw.classes)} | {"": ABSTAIN}
    return np.array([codes.get(label, UNSTATED) for label in raw.predicted], np.intp)


def has_prediction(raw: RawPredictions) -> Flags:
    """Mark the rows that have a valid prediction. An abstention counts as one."""
    if (values := raw.scores) is None:
        stated = stated_classes(raw)
        if (confidence := raw.confidence) is None:
            return stated != UNSTATED
        return (stated == ABSTAIN) | ((stated >= 0) & (confidence >= 0) & (confidence <= 1.001))
    if raw.holds_values:
        return ~np.isnan(values[:, 0])
    low, high = values.min(axis=1), values.max(axis=1)
    if raw.kind == "probabilities":
        usable = np.isfinite(high) & (high > 0) & (low >= -1e-3)
        # Among probabilities, the same number above 1 for every class marks a row as missing.
        is_marked = (low == high) & (high > 1.001)
        return usable & ~is_marked if (high[usable & ~is_marked] <= 1.001).all() else usable
    # Among logits, a row is missing if every class has the same non-zero integer.
    return np.isfinite(high) & ~((low == high) & (high != 0) & (high == high.round()))


def true_classes(raw: RawPredictions) -> Ints:
    """Return each row's class code, ``NO_TRUTH`` or ``OUTSIDE``. Without classes, all are 0."""
    if raw.holds_values:
        return np.zeros(len(raw), np.intp)
    codes = {name: code for code, name in enumerate(raw.classes)} | {"": NO_TRUTH}
    labels = raw.truth or [""] * len(raw)
    return np.fromiter(map(codes.get, labels, repeat(OUTSIDE)), np.intp, len(labels))


def splits_in(columns: dict[str, list[str]]) -> NDArray[np.str_]:
    """Read the column named "split", or else one that holds only words such as train and test."""
    for name, texts in sorted(columns.items(), key=lambda column: column[0] != "split"):
        if name != "split" and normalize_name(texts[0]) not in SPLIT_WORDS:
            continue
        roles = {text: SPLIT_WORDS.get(normalize_name(text), "") for text in set(texts)}
        if (any if name == "split" else all)(roles.values()):
            return np.array([roles[text] for text in texts])
    return np.array([], str)
