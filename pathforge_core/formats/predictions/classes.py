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
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.labels import NO_ANSWER, NO_CLASS
from pathforge_core.model.problem import InputError, refuse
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
    mapping: ColumnMapping,
    predicted: Labels = None,
) -> RawPredictions:
    """Name the classes of a score matrix, and spell the labels as those names.

    ``columns`` are the classes as the file calls them; None numbers them from 0.
    """
    limits.at_most(limits.CLASSES, scores.shape[1], "classes")
    own = list(columns or map(str, range(scores.shape[1])))
    truth, predicted = truth and tidy_labels(truth), predicted and tidy_labels(predicted)
    ignored = ignored_labels(truth, mapping)
    labels = [label for label in dict.fromkeys(truth or ()) if label and label not in ignored]
    classes = _classes(own, labels, list(dict.fromkeys(predicted or ())), mapping.class_names)
    if len(set(classes)) < len(classes):
        repeated = (name for at, name in enumerate(classes) if name in classes[:at])
        raise refuse("Two score columns are for the same class", "Remove one.", found=repeated)
    spelled = _spelled(labels, classes, own, mapping.class_names)
    if labels and not spelled:
        raise _unmatched(labels, own, mapping.class_names)
    goes_by_number = classes == own or max(match_names(labels, classes), default=0) < 0
    if truth and goes_by_number and _are_numbered(own) and list(mapping.class_names) != own:
        _check_numbering([label if label in labels else "" for label in truth], scores, own)
    predictions = RawPredictions(
        classes, truth and _respelled(truth, spelled), scores, ignored=ignored
    )
    if predicted:
        guesses = _spelled(list(dict.fromkeys(predicted)), classes, own, mapping.class_names)
        declined = {label: "" for label in set(predicted) if label.lower() in NO_ANSWER}
        predictions.predicted = _respelled(predicted, declined | guesses | spelled)
    return predictions


def ignored_labels(truth: Labels, mapping: ColumnMapping) -> frozenset[str]:
    """Return the true labels that the user asked to leave out, as the file spells them."""
    paired = Vocabulary(truth or ()).pair(mapping.ignore_label) if mapping.ignore_label else {}
    return frozenset(paired.values())


def marker_labels(labels: Sequence[str], classes: Sequence[str]) -> frozenset[str]:
    """Return true labels such as -1, unless they are ``classes`` or one of just two labels."""
    markers = NO_CLASS.intersection(labels).difference(classes)
    return markers if len({*labels, *classes} - markers - {""}) > 1 else frozenset()


def _classes(
    own: list[str], labels: list[str], guesses: list[str], names: tuple[str, ...]
) -> list[str]:
    """Call each column's class as the labels do; else as the list of names, or the file, does."""
    if names and _are_numbered(own):
        _check_length(names, own)
        by_number = dict(zip(sorted(own, key=int), names, strict=True))
        own = [by_number[number] for number in own]
    elif Vocabulary(labels).pair(names) and not Vocabulary([*names, *labels]).pair(own):
        _check_length(names, own)
        own = list(names)
    # Numbers stay as they are, so that a class is called alike whichever labels occur.
    paired = Vocabulary(guesses).pair(own) | Vocabulary(labels).pair(own)
    paired = Vocabulary(names).pair(own) | paired
    return [name if as_number(name) else paired.get(at, name) for at, name in enumerate(own)]


def _spelled(
    labels: list[str], classes: list[str], own: list[str], names: tuple[str, ...]
) -> dict[str, str]:
    """Return the class of each label that has one: by its name, else by its number."""
    positions = match_names(labels, classes)
    if max(positions, default=0) < 0 and _are_numbered(own):
        positions = match_names(list(map(as_digit, labels)), own)
    elif max(positions, default=0) < 0 and names:
        counts_from_one = "0" not in labels and str(len(names)) in labels
        numbers = [str(number + counts_from_one) for number in range(len(names))]
        place = {label: at for at, label in Vocabulary(names).pair(classes).items()}
        positions = [
            place.get(names[at], -1) if at >= 0 else -1 for at in match_names(labels, numbers)
        ]
    return {label: classes[at] for label, at in zip(labels, positions, strict=True) if at >= 0}


def _respelled(labels: list[str], spelled: dict[str, str]) -> list[str]:
    missing = {label: "" for label in set(labels) if means_missing(label)}
    spelled = missing | spelled
    return [spelled.get(label, label) for label in labels]


def _are_numbered(columns: list[str]) -> bool:
    return all(name.isdecimal() for name in columns)


def _check_length(names: tuple[str, ...], columns: list[str]) -> None:
    if len(names) != len(columns):
        cause = f"There are {len(names):,} class names for {len(columns):,} score columns"
        raise refuse(cause, "List one name for each column, in the order of their numbers.")


def _unmatched(labels: list[str], columns: list[str], names: tuple[str, ...]) -> InputError:
    found = [f"label {labels[0]}", *(f"column {name}" for name in names or columns)]
    if names:
        remedy = "Spell them as the true labels are, or name the right column with --label-column."
        return refuse("No true label is one of the class names", remedy, found=found)
    if all(map(as_number, labels)) and not _are_numbered(columns):
        remedy = "Give the columns' classes, one a line in the order of the labels' numbers,"
    else:
        remedy = "Give each column's label, one a line in the order of the columns,"
    cause = "No true label is the name of a score column, and classes are never matched by order"
    models = " If each is another model's score, name one with --score-column." * (len(labels) == 2)
    return refuse(cause, f"{remedy} in a file with --class-names.{models}", found=found)


def _check_numbering(truth: list[str], scores: NDArray[Any], columns: list[str]) -> None:
    """Refuse labels that seem to count from 1 where the columns count from 0, or the reverse."""
    known = {label: float(as_number(label) or "nan") for label in set(truth) - NO_CLASS}
    numbers = np.array([known.get(label, np.nan) for label in truth])
    own = np.array(list(map(float, columns)))
    if np.isnan(numbers).all() or abs(shift := np.nanmin(numbers) - own.min()) != 1:
        return
    offsets = numbers - own[scores.argmax(axis=1)]
    fits_shifted = np.mean(offsets == shift) > max(2 * np.mean(offsets == 0), 0.3)
    spans_alike = np.nanmax(numbers) - own.max() == shift
    if (fits_shifted and np.nanmax(numbers) > np.nanmin(numbers)) or spans_alike:
        raise refuse(
            f"The labels run from {np.nanmin(numbers):g} to {np.nanmax(numbers):g}, but the score "
            f"columns from {own.min():g} to {own.max():g}",
            "List each column's label as the file spells it, one a line, with --class-names.",
        )
