"""Distinguishing the column of true labels from the column of predicted labels."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.model import ambiguous
from pathforge_core.inference.class_scores import ClassScores
from pathforge_core.inference.column import Column, names_of, preferring
from pathforge_core.inference.roles import candidates
from pathforge_core.model import vocabulary as v
from pathforge_core.model.samples import Categories
from pathforge_core.model.vocabulary import TruthName

_MAX_PAIRED_COLUMNS = 30


def named_prediction(columns: Sequence[Column], truths: Sequence[Column]) -> Column | None:
    """Return the column named like a prediction that holds the same classes as ``truths``."""
    named = candidates("prediction", columns)
    matching = [c for c in named if any(_fits(c, truth) for truth in truths)]
    discrete = [column for column in named if not column.has_fractions]
    conventional = [column for column in discrete if column.key in v.PREDICTED]
    matches = matching or conventional or ([] if truths else discrete)
    return one_of(preferring(matches, conventional.__contains__), "the prediction", "prediction")


def prediction_beside(columns: Sequence[Column], scores: ClassScores) -> Column | None:
    """Return the column that is named like a prediction, preferring one that matches the scores."""
    named = candidates("prediction", columns)
    repeating = list(filter(scores.is_restated_by, named))
    conventional = [c for c in named if c.key in v.PREDICTED and not c.has_fractions]
    matching = [c for c in (*repeating, *conventional) if c.shares_classes(scores.names)]
    return next(iter(preferring(matching, conventional.__contains__) or repeating), None)


def has_named_outputs(column: Column) -> bool:
    """Return whether another column's name is this one's with a word such as "prob" added."""
    outputs = v.PREDICTION_WORDS | v.PROBABILITY_WORDS
    if not column.key or column.words & (outputs | v.RUN_WORDS):
        return False
    names = {name for word in outputs for name in (f"{column.key}_{word}", f"{word}_{column.key}")}
    return not names.isdisjoint(column.table.normalized_header)


def truth_beside(
    columns: Sequence[Column],
    predictions: Sequence[Categories],
    is_confirmed: Callable[[Column], bool],
) -> Column | None:
    """Return the column of true labels, given the model's predictions.

    A column that merely copies ``predictions`` is a last resort, because some tools name their
    prediction ``label``. ``is_confirmed`` tests whether other column names refer to a column.
    """
    free = [c for c in columns if c.could_label and not c.names_prediction]
    truth_named = candidates("label", free)
    named = truth_named or list(filter(is_confirmed, free))
    matching = [c for c in named if any(c.shares_classes(each.names) for each in predictions)]
    others = [c for c in free if c not in named and _could_be_truth(c, predictions)]
    if not matching and (same := [c for c in others if any(_is_equivalent(c, n) for n in named)]):
        return same[0]
    named = matching or named
    if clear := [column for column in named if column.truth_name <= TruthName.STRONG]:
        return strongest(clear)
    independent = [column for column in named if not _copies_any(column, predictions)]
    others = [column for column in others if not _copies_any(column, predictions)]
    if not independent and not truth_named:
        others = preferring(others, lambda column: _is_predicted(column, predictions))
        others = preferring(others, lambda column: column.truth_name == TruthName.HINT)
        return one_of(others or named, "the true label", "label")
    # A feature may be named y or class. Unlike the true labels, it is unrelated to the predictions.
    if not any(_is_predicted(column, predictions) for column in independent):
        independent += [
            c for c in others if not independent or not matching or _is_predicted(c, predictions)
        ]
        independent = independent if set(independent) & set(named) else [*named, *independent]
    return one_of(independent, "the true label", "label")


def strongest(truths: Sequence[Column]) -> Column | None:
    best = min((column.truth_name for column in truths), default=None)
    matches = [column for column in truths if column.truth_name == best]
    return one_of(matches, "the true label", "label")


def prediction_candidates(columns: Sequence[Column], truth: Column) -> list[Column]:
    """Return the columns with the same classes as ``truth`` that differ from it in some rows."""
    matches = [
        column
        for column in columns
        if column is not truth and column.could_label and not column.words & v.DERIVED_WORDS
        if column.truth_name > TruthName.STRONG and not _is_copy(column, truth.categories)
        if _could_be_truth(column, [truth.categories])
        or (_is_label_named(column) and _fits(column, truth))
    ]
    return distinct(preferring(matches, _is_label_named))


def any_pair(columns: Sequence[Column]) -> bool:
    """Return whether two columns hold the same classes, as true and predicted labels do."""
    labels = [column for column in columns if column.is_categorical]
    pairs = combinations(labels[:_MAX_PAIRED_COLUMNS], 2)
    return any(_could_be_truth(first, [second.categories]) for first, second in pairs)


def one_of(columns: Sequence[Column], what: str, key: str) -> Column | None:
    """Return the only candidate, or None. Raise ``InputError`` if several differ in content."""
    if len(matches := distinct(columns)) > 1:
        raise ambiguous(what, names_of(matches), key)
    return next(iter(matches), None)


def distinct(columns: Sequence[Column]) -> list[Column]:
    """Drop columns that duplicate an earlier one, even if one has numbers and the other names."""
    kept: list[Column] = []
    for column in columns:
        if not any(_is_equivalent(column, other) for other in kept):
            kept.append(column)
    return kept


def _is_equivalent(first: Column, second: Column) -> bool:
    first_codes, second_codes = first.categories.codes, second.categories.codes
    if ((first_codes < 0) != (second_codes < 0)).any():
        return False
    if first.shares_classes(second.labels):
        return bool((first.coded(second.labels) == second_codes).all())
    return evidence.renaming(first_codes, second_codes) is not None


def _is_label_named(column: Column) -> bool:
    return column.truth_name <= TruthName.LABEL


def _fits(column: Column, truth: Column) -> bool:
    is_alike = not column.has_fractions or set(column.labels) <= set(truth.labels)
    return is_alike and column.shares_classes(truth.labels)


def _could_be_truth(column: Column, predictions: Sequence[Categories]) -> bool:
    """Return whether a column could hold the true labels.

    Class names are evidence enough. Numbers such as 0 and 1 occur in any column, so they must
    also agree with the predictions beyond chance.
    """
    is_measured = column.has_fractions and column.truth_name == TruthName.NONE
    if is_measured or column.words & (v.DERIVED_WORDS | v.SCORE_WORDS) or len(column.labels) < 2:
        return False
    is_evident = column.has_text_labels or column.truth_name == TruthName.HINT
    return any(
        is_evident or evidence.agree_beyond_chance(column.coded(each.names), each.codes)
        for each in predictions
        if column.shares_classes(each.names)
    )


def _is_predicted(column: Column, predictions: Sequence[Categories]) -> bool:
    codings = ((column.coded(each.names), each.codes) for each in predictions)
    return any(evidence.agree_beyond_chance(*pair) for pair in codings)


def _copies_any(column: Column, predictions: Sequence[Categories]) -> bool:
    return any(_is_copy(column, each) for each in predictions)


def _is_copy(column: Column, other: Categories) -> bool:
    names, codes = other.names, other.codes

    if not column.shares_classes(names):
        return evidence.renaming(codes, column.categories.codes) is not None
    both = (codes >= 0) & (column.categories.codes >= 0)
    return bool(np.array_equal(column.coded(names)[both], codes[both]))
