"""Matching labels to score columns: by name or by stated number, never by sorted position."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathforge_core.formats import limits
from pathforge_core.formats.files import decode, reading
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.spelling import Vocabulary, as_digit, tidy_labels
from pathforge_core.model.labels import NO_ANSWER, NO_CLASS
from pathforge_core.model.problem import InputError, ask, refuse
from pathforge_core.model.rule import Rule
from pathforge_core.model.text import as_number, match_names, means_missing

Labels = list[str] | None


def read_class_names(path: Path) -> tuple[str, ...]:
    """Read one name a line, in the order of the score columns."""
    with reading(path, limits.CONFIG_BYTES):
        return tuple(filter(None, map(str.strip, decode(path.read_bytes()).splitlines())))


def with_scores(
    scores: NDArray[Any],
    columns: Sequence[str] | None,
    truth: Labels,
    rule: Rule,
    predicted: Labels = None,
) -> RawPredictions:
    """Build predictions from scores of shape (rows, classes), matching the labels to the classes.

    ``columns`` are the class names in the file. If None, the classes are numbered from 0.
    """
    limits.at_most(limits.CLASSES, scores.shape[1], "classes")
    column_classes = list(columns or map(str, range(scores.shape[1])))
    truth, predicted = truth and tidy_labels(truth), predicted and tidy_labels(predicted)
    ignored = ignored_labels(truth, rule)
    labels = [label for label in dict.fromkeys(truth or ()) if label and label not in ignored]
    classes = _classes(
        column_classes, labels, list(dict.fromkeys(predicted or ())), rule.class_names
    )
    if len(set(classes)) < len(classes):
        repeated = (name for at, name in enumerate(classes) if name in classes[:at])
        raise refuse(
            "class-twice", "Two score columns are for the same class", "Remove one.", found=repeated
        )
    class_of = _classes_by_label(labels, classes, column_classes, rule.class_names)
    if labels and not class_of:
        raise _unmatched(labels, column_classes, rule.class_names)
    goes_by_number = classes == column_classes or max(match_names(labels, classes), default=0) < 0
    is_numbered = _are_numbered(column_classes) and list(rule.class_names) != column_classes
    if truth and goes_by_number and is_numbered:
        kept = [label if label in labels else "" for label in truth]
        _check_numbering(kept, scores, column_classes)
    predictions = RawPredictions(
        classes, truth and _respelled(truth, class_of), scores, ignored=ignored
    )
    if predicted:
        predicted_classes = _classes_by_label(
            list(dict.fromkeys(predicted)), classes, column_classes, rule.class_names
        )
        abstentions = {label: "" for label in set(predicted) if label.lower() in NO_ANSWER}
        predictions.predicted = _respelled(predicted, abstentions | predicted_classes | class_of)
    return predictions


def ignored_labels(truth: Labels, rule: Rule) -> frozenset[str]:
    """Return the true labels that the user asked to ignore, in the file's spelling."""
    paired = Vocabulary(truth or ()).pair(rule.ignore_label) if rule.ignore_label else {}
    return frozenset(paired.values())


def sentinel_labels(labels: Sequence[str], classes: Sequence[str]) -> frozenset[str]:
    """Return the true labels that mean "no class", such as -1.

    A label does not count if it is in ``classes``, or is one of only two labels.
    """
    sentinels = NO_CLASS.intersection(labels).difference(classes)
    return sentinels if len({*labels, *classes} - sentinels - {""}) > 1 else frozenset()


def _classes(
    column_classes: list[str],
    labels: list[str],
    predicted_classes: list[str],
    names: tuple[str, ...],
) -> list[str]:
    """Name each column's class as the labels do, or else as ``names`` or the file does."""
    if names and _are_numbered(column_classes):
        _check_length(names, column_classes)
        by_number = dict(zip(sorted(column_classes, key=int), names, strict=True))
        column_classes = [by_number[number] for number in column_classes]
    elif Vocabulary(labels).pair(names) and not Vocabulary([*names, *labels]).pair(column_classes):
        _check_length(names, column_classes)
        column_classes = list(names)
    # Numbers are not respelled, so that a class's name does not depend on which labels occur.
    paired: dict[int, str] = {}
    for spellings in (names, predicted_classes, labels):
        paired |= Vocabulary(spellings).pair(column_classes)
    return [
        name if as_number(name) else paired.get(at, name) for at, name in enumerate(column_classes)
    ]


def _classes_by_label(
    labels: list[str], classes: list[str], column_classes: list[str], names: tuple[str, ...]
) -> dict[str, str]:
    """Map each label to its class, by name or else by number. Unmatched labels are omitted."""
    positions = match_names(labels, classes)
    if max(positions, default=0) < 0 and _are_numbered(column_classes):
        positions = match_names(list(map(as_digit, labels)), column_classes)
    elif max(positions, default=0) < 0 and names:
        counts_from_one = "0" not in labels and str(len(names)) in labels
        numbers = [str(number + counts_from_one) for number in range(len(names))]
        position_of = {label: at for at, label in Vocabulary(names).pair(classes).items()}
        positions = [
            position_of.get(names[at], -1) if at >= 0 else -1 for at in match_names(labels, numbers)
        ]
    return {label: classes[at] for label, at in zip(labels, positions, strict=True) if at >= 0}


def _respelled(labels: list[str], class_of: dict[str, str]) -> list[str]:
    missing = {label: "" for label in set(labels) if means_missing(label)}
    class_of = missing | class_of
    return list(map(class_of.get, labels, labels))


def _are_numbered(columns: list[str]) -> bool:
    return all(name.isdecimal() for name in columns)


def _check_length(names: tuple[str, ...], columns: list[str]) -> None:
    if len(names) != len(columns):
        cause = f"There are {len(names):,} class names for {len(columns):,} score columns"
        raise refuse(
            "class-count", cause, "List one name for each column, in the order of their numbers."
        )


def _unmatched(labels: list[str], columns: list[str], names: tuple[str, ...]) -> InputError:
    examples = [f"label {labels[0]}", *(f"column {name}" for name in names or columns)]
    if names:
        remedy = "Spell them as the true labels are, or name the right column with `label_column`."
        return refuse(
            "labels-unmatched", "No true label is one of the class names", remedy, found=examples
        )
    if all(map(as_number, labels)) and not _are_numbered(columns):
        remedy = "Give the columns' classes, one a line in the order of the labels' numbers,"
    else:
        remedy = "Give each column's label, one a line in the order of the columns,"
    cause = "No true label is the name of a score column, and classes are never matched by order"
    models = ""
    if len(labels) == 2:
        models = " If each is another model's score, name one with `score_columns`."
    order = columns if all(map(as_number, labels)) else sorted(labels)
    orders = [tuple(order), tuple(order[::-1])] if len(order) == 2 else order
    remedy = f"{remedy} in a file with `class_names`.{models}"
    return ask("labels-unmatched", cause, remedy, found=examples, class_names=orders)


def _check_numbering(truth: list[str], scores: NDArray[Any], columns: list[str]) -> None:
    """Reject labels that seem to count from 1 where the columns count from 0, or the reverse."""
    known = {label: float(as_number(label) or "nan") for label in set(truth) - NO_CLASS}
    numbers = np.array([known.get(label, np.nan) for label in truth])
    column_classes = np.array(list(map(float, columns)))
    if np.isnan(numbers).all() or abs(shift := np.nanmin(numbers) - column_classes.min()) != 1:
        return
    offsets = numbers - column_classes[scores.argmax(axis=1)]
    fits_shifted = np.mean(offsets == shift) > max(2 * np.mean(offsets == 0), 0.3)
    spans_alike = np.nanmax(numbers) - column_classes.max() == shift
    if (fits_shifted and np.nanmax(numbers) > np.nanmin(numbers)) or spans_alike:
        raise refuse(
            "labels-shifted",
            f"The labels run from {np.nanmin(numbers):g} to {np.nanmax(numbers):g}, but the score "
            f"columns from {column_classes.min():g} to {column_classes.max():g}",
            "List each column's label as the file spells it, one a line, with `class_names`.",
        )
