"""Matching labels to score columns: by name or by stated number, never by sorted position."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathforge_core.readers import limits
from pathforge_core.readers.files import decode, reading
from pathforge_core.readers.predictions.model import Hints, Predictions, ambiguous
from pathforge_core.types.problem import refuse, warn
from pathforge_core.types.scores import ScoreKind
from pathforge_core.types.text import as_number, folded, match_names, means_missing, natural_key

_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)[.,]0+")
_AS_DIGITS = {"false": "0", "true": "1"}
_NEGATIVE_POSITIVE = (
    *(("0", "1"), ("_1", "1"), ("false", "true"), ("no", "yes")),
    *(("neg", "pos"), ("negative", "positive")),
)


def read_class_names(path: Path) -> tuple[str, ...]:
    """Read one name a line, in the order of the score columns."""
    with reading(path, limits.CONFIG_BYTES):
        return tuple(filter(None, map(str.strip, decode(path.read_bytes()).splitlines())))


def tidy_labels(labels: Sequence[str]) -> list[str]:
    """Undo pandas' habit of writing the label 3 as ``3.0``."""
    tidied = {
        label: match[1] if (match := _WHOLE_FLOAT.fullmatch(label)) else label
        for label in set(labels)
    }
    return [tidied[label] for label in labels]


def with_scores(
    scores: NDArray[Any], columns: Sequence[str] | None, truth: list[str] | None, hints: Hints
) -> Predictions:
    """Name the classes of a score matrix, and spell the true labels as those names.

    ``columns`` are the classes as the file calls them; None numbers them from 0.
    """
    limits.at_most(limits.CLASSES, scores.shape[1], "classes")
    own = list(columns or map(str, range(scores.shape[1])))
    labels = [label for label in dict.fromkeys(truth or ()) if label]
    numbered = all(name.isdecimal() for name in own)
    names = hints.class_names or (
        hints.names_nearby if len(hints.names_nearby) == len(own) else None
    )
    classes = _renamed(own, names) if numbered else _in_the_labels_case(own, labels)
    if len(set(classes)) < len(classes):
        repeated = (name for at, name in enumerate(classes) if name in classes[:at])
        raise refuse("Two score columns are for the same class", "Remove one.", found=repeated)
    if truth is None:
        return Predictions(classes, None, scores)
    positions = match_names(labels, classes)
    if numbered and (classes == own or max(positions, default=0) < 0):
        _check_numbering(truth, scores, own)
        positions = match_names([_AS_DIGITS.get(label.lower(), label) for label in labels], own)
    elif max(positions, default=0) < 0 and names:
        numbers = match_names(labels, list(map(str, range(len(names)))))
        positions = match_names([names[at] if at >= 0 else "" for at in numbers], classes)
    if labels and max(positions) < 0:
        raise refuse(
            "No true label is the name of a score column, and classes are never matched by order",
            "Give the classes, one a line in the order of their numbers, with --class-names.",
            found=[f"label {labels[0]}", *(f"column {name}" for name in classes)],
        )
    spelled = {
        label: classes[at] if at >= 0 else "" if means_missing(label) else label
        for label, at in zip(labels, positions, strict=True)
    }
    return Predictions(classes, [spelled.get(label, "") for label in truth], scores)


def with_one_score(
    score: NDArray[Any], column: str, truth: list[str] | None, hints: Hints
) -> Predictions:
    """Read one score as the probability, or the logit, of the positive of two classes."""
    seen = {label for label in tidy_labels(truth or ()) if label and not means_missing(label)}
    labels = list(hints.class_names or sorted(seen, key=natural_key))
    labels = ["0", "1"] if set(labels) <= {"0", "1"} else labels
    if len(labels) != 2:
        raise refuse(
            f"One score can tell two classes apart, but there are {len(labels):,}",
            "Add a column of predicted labels, or a score for every class.",
        )
    positive = _positive(labels, column, hints)
    score = score.astype(float)
    finite = score[np.isfinite(score)]
    in_unit = np.mean((finite >= 0) & (finite <= 1)) > 0.9 if len(finite) else True
    kind: ScoreKind | None = hints.score_kind or ("logits" if "logit" in folded(column) else None)
    if kind is None and "prob" in folded(column) and np.mean((finite >= 0) & (finite <= 1)) > 0.5:
        kind = "probabilities"  # The rest, such as -1 for a failure, are bad rows.
    if kind is None and not in_unit and (finite.min() >= 0 or finite.max() <= 0):
        raise refuse(
            f"The scores in {column} are neither between 0 and 1 nor of both signs",
            "Rescale them to probabilities, or say what they are with --scores.",
        )
    if kind == "logits" or (kind is None and not in_unit):
        kind, pair = "logits", (np.zeros_like(score), score)
    else:
        chance = np.exp(score.clip(max=1)) if kind == "log-probabilities" else score
        kind, pair = "probabilities", (1 - chance, chance)
    negative = labels[1 - labels.index(positive)]
    order = slice(None, None, -1 if hints.class_names == (positive, negative) else 1)
    scores = np.column_stack(list(pair)[order])
    predictions = with_scores(
        scores, [negative, positive][order], truth, Hints(class_names=hints.class_names)
    )
    predictions.kind, predictions.kind_is_certain = kind, True
    return predictions


def with_top_only(
    predicted: list[str], confidence: NDArray[Any] | None, truth: list[str] | None, hints: Hints
) -> Predictions:
    """Without scores, the classes are whatever occurs in truth or prediction."""
    predicted, truth = tidy_labels(predicted), truth and tidy_labels(truth)
    known = [label for label in dict.fromkeys(truth or ()) if label]
    guesses = [label for label in dict.fromkeys(predicted) if label]
    if known and _all_numbers(known) != _all_numbers(guesses):  # False and True against 0 and 1.
        predicted, truth = (_digits(predicted), _digits(truth or []))
        known, guesses = _digits(known), _digits(guesses)
    positions = match_names(guesses, known)
    if len(known) > 1 and len(guesses) > 1 and max(positions) < 0:
        cause = "The true and the predicted labels have no name in common"
        raise refuse(cause, "Write both in the same way.", found=[known[0], guesses[0]])
    spelled = {guess: known[at] for guess, at in zip(guesses, positions, strict=True) if at >= 0}
    predicted = [spelled.get(label, label) for label in predicted]
    classes = sorted({*known, *predicted} - {""}, key=natural_key)
    limits.at_most(limits.CLASSES, len(classes), "classes")
    numbered = {str(number): name for number, name in enumerate(hints.class_names or ())}
    if numbered and numbered.keys() >= set(classes):
        classes, predicted = list(numbered.values()), [numbered.get(at, "") for at in predicted]
        truth = truth and [numbered.get(at, "") for at in truth]
    predictions = Predictions(classes, truth, predicted=predicted, confidence=confidence)
    predictions.knows_class_order = classes == list(numbered.values())
    if confidence is not None and np.mean((confidence < 0) | (confidence > 1.001)) > 0.2:
        cause = "The confidence is not between 0 and 1, so it is not used"
        predictions.confidence = None
        predictions.problems.append(warn(cause, "Save it as a probability."))
    return predictions


def _digits(labels: list[str]) -> list[str]:
    return [_AS_DIGITS.get(label.lower(), label) for label in labels]


def _all_numbers(labels: Sequence[str]) -> bool:
    return all(map(as_number, labels))


def _renamed(numbers: list[str], names: tuple[str, ...] | None) -> list[str]:
    if names is None:
        return numbers
    if len(names) != len(numbers):
        cause = f"There are {len(names):,} class names for {len(numbers):,} score columns"
        raise refuse(cause, "List one name for each column, in the order of their numbers.")
    by_number = dict(zip(sorted(numbers, key=int), names, strict=True))
    return [by_number[number] for number in numbers]


def _in_the_labels_case(columns: list[str], labels: list[str]) -> list[str]:
    """Let a retyped header such as ``PROB_CAT`` stand for ``cat``, if only one label fits it."""
    fitting: dict[str, list[str]] = {}
    for label in labels:
        fitting.setdefault(folded(label), []).append(label)
    free = {
        key: found[0]
        for key, found in fitting.items()
        if found[1:] == [] and found[0] not in columns
    }
    return [free.get(folded(name), name) for name in columns]


def _check_numbering(truth: list[str], scores: NDArray[Any], columns: list[str]) -> None:
    """Refuse labels that seem to count from 1 where the columns count from 0, or the reverse."""
    known = {label: float(as_number(label) or "nan") for label in set(truth)}
    numbers, own = np.array([known[label] for label in truth]), np.array(list(map(float, columns)))
    if np.isnan(numbers).all() or abs(shift := np.nanmin(numbers) - own.min()) != 1:
        return
    offsets = numbers - own[scores.argmax(axis=1)]
    fits_shifted = np.mean(offsets == shift) > max(2 * np.mean(offsets == 0), 0.3)
    spans_alike = np.nanmax(numbers) - own.max() == shift
    if (fits_shifted and len(set(known.values())) > 1) or spans_alike:
        raise refuse(
            f"The labels run from {np.nanmin(numbers):g} to {np.nanmax(numbers):g}, but the score "
            f"columns from {own.min():g} to {own.max():g}",
            "List each column's label, one a line, in a file given with --class-names.",
        )


def _positive(labels: list[str], column: str, hints: Hints) -> str:
    if hints.positive_class is None:
        scored = r"(.*_|p|prob|score|logit)?"
        named = [
            each
            for each in labels
            if re.fullmatch(scored + re.escape(folded(each)), folded(column))
        ]
        if named:
            return max(named, key=len)
        for usual in _NEGATIVE_POSITIVE:
            if set(usual) == set(map(folded, labels)):
                return next(label for label in labels if folded(label) == usual[1])
        if hints.class_names:
            return labels[1]
    elif hints.positive_class in labels:
        return hints.positive_class
    raise ambiguous(f"the class that {column} scores", labels, "--positive-class")
