"""Telling the column of true labels from that of predicted ones."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from pathforge_core.formats.predictions import evidence, roles
from pathforge_core.formats.predictions.class_scores import ClassScores
from pathforge_core.formats.predictions.column import Column, names_of
from pathforge_core.formats.predictions.model import ambiguous
from pathforge_core.formats.predictions.roles import TruthName
from pathforge_core.model.arrays import Ints
from pathforge_core.model.samples import Categories

#: What a model answered: the names of its classes, and each row's class.
Verdicts = Categories

_MOST_PAIRED = 30


def named_prediction(columns: Sequence[Column], truths: Sequence[Column]) -> Column | None:
    """Return the column that is called a prediction, and speaks of the same classes."""
    named = [c for c in columns if c.could_label and roles.names_prediction(c.name) and c.labels]
    fitting = [c for c in named if any(_fits(c, truth) for truth in truths)]
    whole = [column for column in named if not column.has_fractions]
    usual = [column for column in whole if column.key in roles.PREDICTED]
    found = fitting or usual or ([] if truths else whole)
    found = [column for column in found if column in usual] or found
    return one_of(found, "the prediction", "--prediction-column")


def prediction_beside(columns: Sequence[Column], scores: ClassScores) -> Column | None:
    """Return the column that is called a prediction, preferring one that the scores give."""
    named = [c for c in columns if c.could_label and roles.names_prediction(c.name) and c.labels]
    repeating = [c for c in named if evidence.renaming(scores.top, c.categories.codes)]
    usual = [c for c in named if c.key in roles.PREDICTED and not c.has_fractions]
    fitting = [c for c in (*repeating, *usual) if c.speaks_of(scores.names)]
    found = [column for column in fitting if column in usual] or fitting or repeating
    return next(iter(found), None)


def named_truths(columns: Sequence[Column]) -> list[Column]:
    return [c for c in columns if c.could_label and c.truth_name < TruthName.HINT]


def truth_beside(
    columns: Sequence[Column], mapping: Sequence[Verdicts], vouched: Callable[[Column], bool]
) -> Column | None:
    """Return the true labels of a table whose predictions are known.

    A column that only repeats the ``mapping`` is taken for the truth as a last resort, since
    tools call their prediction ``label`` too. ``vouched`` tells a column that other names point to.
    """
    candidates = [c for c in columns if c.could_label and not roles.names_prediction(c.name)]
    called = named_truths(candidates)
    named = called or list(filter(vouched, candidates))
    fitting = [c for c in named if any(c.speaks_of(each.names) for each in mapping)]
    others = [c for c in candidates if c not in named and _could_be_truth(c, mapping)]
    if not fitting and (same := [c for c in others if any(_says_the_same(c, n) for n in named)]):
        return same[0]
    named = fitting or named
    if clear := [column for column in named if column.truth_name <= TruthName.TELLING]:
        return strongest(clear)
    own = [column for column in named if not _repeats(column, mapping)]
    others = [column for column in others if not _repeats(column, mapping)]
    if not own and not called:
        others = [column for column in others if _is_predicted(column, mapping)] or others
        hinted = [column for column in others if column.truth_name == TruthName.HINT]
        return one_of(hinted or others or named, "the true label", "--label-column")
    # A feature may be called y or class: it is then unrelated to the answers, and the truth is not.
    if not any(_is_predicted(column, mapping) for column in own):
        own += [c for c in others if not own or not fitting or _is_predicted(c, mapping)]
        own = own if set(own) & set(named) else [*named, *own]
    return one_of(own, "the true label", "--label-column")


def strongest(truths: Sequence[Column]) -> Column | None:
    best = min((column.truth_name for column in truths), default=None)
    found = [column for column in truths if column.truth_name == best]
    return one_of(found, "the true label", "--label-column")


def other_labellings(columns: Sequence[Column], truth: Column) -> list[Column]:
    """Return the columns that give the rows the truth's classes, but not always the same ones."""
    predicted_labels = truth.categories
    found = [
        column
        for column in columns
        if column is not truth and column.could_label and not column.words & roles.DERIVED_WORDS
        if column.truth_name > TruthName.TELLING and not _repeats(column, [predicted_labels])
        if _could_be_truth(column, [predicted_labels])
        or (_is_label_named(column) and _fits(column, truth))
    ]
    return distinct([column for column in found if _is_label_named(column)] or found)


def any_pair(columns: Sequence[Column]) -> bool:
    """Say whether two columns label the rows with the same classes, as truth and prediction do."""
    labels = [column for column in columns if column.could_label and column.repeats]
    pairs = combinations(labels[:_MOST_PAIRED], 2)
    return any(_could_be_truth(first, [second.categories]) for first, second in pairs)


def one_of(columns: Sequence[Column], what: str, option: str) -> Column | None:
    """Return the only candidate; ask if there are several that say different things."""
    if len(found := distinct(columns)) > 1:
        raise ambiguous(what, names_of(found), option)
    return next(iter(found), None)


def distinct(columns: Sequence[Column]) -> list[Column]:
    """Keep one of the columns that say the same, though perhaps as numbers and as names."""
    kept: list[Column] = []
    for column in columns:
        if not any(_says_the_same(column, other) for other in kept):
            kept.append(column)
    return kept


def _says_the_same(first: Column, second: Column) -> bool:
    ours, theirs = first.categories.codes, second.categories.codes
    if ((ours < 0) != (theirs < 0)).any():
        return False
    if first.speaks_of(second.labels):
        return bool((first.coded(second.labels) == theirs).all())
    return evidence.renaming(ours, theirs) is not None


def _is_label_named(column: Column) -> bool:
    return column.truth_name <= TruthName.LABEL


def _fits(column: Column, truth: Column) -> bool:
    is_alike = not column.has_fractions or set(column.labels) <= set(truth.labels)
    return is_alike and column.speaks_of(truth.labels)


def _could_be_truth(column: Column, mapping: Sequence[Verdicts]) -> bool:
    """Words that are classes vouch for themselves; any column may hold a 0 and a 1."""
    if column.words & (roles.DERIVED_WORDS | roles.SCORE_WORDS) or len(column.labels) < 2:
        return False
    is_evident = column.is_worded or column.truth_name == TruthName.HINT
    return any(
        is_evident or evidence.agree_beyond_chance(column.coded(each.names), each.codes)
        for each in mapping
        if column.speaks_of(each.names)
    )


def _is_predicted(column: Column, mapping: Sequence[Verdicts]) -> bool:
    codings = ((column.coded(each.names), each.codes) for each in mapping)
    return any(evidence.agree_beyond_chance(*pair) for pair in codings)


def _repeats(column: Column, mapping: Sequence[Verdicts]) -> bool:
    return any(_is_copy(column, each.names, each.codes) for each in mapping)


def _is_copy(column: Column, names: Sequence[str], codes: Ints) -> bool:
    if not column.speaks_of(names):
        return evidence.renaming(codes, column.categories.codes) is not None
    both = (codes >= 0) & (column.categories.codes >= 0)
    return bool(np.array_equal(column.coded(names)[both], codes[both]))
