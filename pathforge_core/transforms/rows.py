"""Stacking and merging a file's rows, for the transforms that aggregate."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from pathforge_core.formats.predictions.model import CENSORED_MARK, RawPredictions
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.options import Reduction
from pathforge_core.model.problem import refuse, warn
from pathforge_core.model.samples import MIXED
from pathforge_core.model.scores import Scores
from pathforge_core.model.text import name_list, shared_spellings
from pathforge_core.model.vocabulary import words
from pathforge_core.tasks.rows import has_prediction

#: The units that the name of a column of times or true values may state.
_TIME_UNITS = frozenset(("day", "week", "month", "year", "d", "wk", "mo", "yr"))
#: Folds of one cohort, if they have enough rows, are not this far apart in their longest time.
_MAX_TIME_RATIO, _MIN_TIMES = 8, 10


def stack(folds: Sequence[RawPredictions], remedy: str) -> RawPredictions:
    """Concatenate the folds' rows, with the score columns in the first fold's class order."""
    _check_units(folds, remedy)
    spellings = shared_spellings(fold.classes for fold in folds)
    folds = [_respelled(fold, spellings) for fold in folds]
    first = folds[0]
    classes = list(dict.fromkeys(name for fold in folds for name in fold.classes))
    names = dict.fromkeys(name for fold in folds for name in fold.columns)

    def joined(columns: Sequence[list[str] | None]) -> list[str]:
        filled = (texts or [""] * len(fold) for texts, fold in zip(columns, folds, strict=True))
        return [text for texts in filled for text in texts]

    scores = [fold.scores for fold in folds if fold.scores is not None]
    confidences = [fold.confidence for fold in folds if fold.confidence is not None]
    if len(kinds := {fold.kind if fold.scores is not None else None for fold in folds}) > 1:
        kind_names = sorted(kind or "none" for kind in kinds)
        raise refuse(
            "folds-differ", "The folds' scores are of different kinds", remedy, found=kind_names
        )
    if scores and any(len(fold.classes) < len(classes) for fold in folds):
        raise refuse(
            "folds-differ", "The folds do not all have scores for the same classes", remedy
        )
    if len({fold.predicted is None for fold in folds}) > 1:
        raise refuse(
            "folds-differ", "Only some of the folds have a column of predicted labels", remedy
        )
    if len(maximised := {fold.maximised_class for fold in folds} - {""}) > 1:
        cause = "The folds list their classes in different orders, so the positive class is unclear"
        raise refuse(
            "unclear-positive", cause, "Name it with `positive_class`.", found=sorted(maximised)
        )
    orders = ([fold.classes.index(name) for name in classes] for fold in folds)
    ungrouped = [fold.ungrouped for fold in folds if fold.ungrouped is not None]
    stacked = replace(
        first,
        classes=classes,
        truth=joined([fold.truth for fold in folds]),
        scores=np.vstack([each[:, next(orders) or [0]] for each in scores]) if scores else None,
        knows_class_order=all(fold.knows_class_order for fold in folds),
        predicted=None if first.predicted is None else joined([fold.predicted for fold in folds]),
        confidence=np.concatenate(confidences) if len(confidences) == len(folds) else None,
        unprocessed=None,
        ids=joined([fold.ids for fold in folds]),
        columns={name: joined([fold.columns.get(name) for fold in folds]) for name in names},
        thresholds=None,
        accepted=None,
        ungrouped=None,
        maximised_class="".join(maximised),
        problems=list(dict.fromkeys(problem for fold in folds for problem in fold.problems)),
    )
    if ungrouped:
        stacked.ungrouped = stack(ungrouped, remedy)
        group_of = {
            name: classes.index(fold.classes[group])
            for fold, each in zip(folds, ungrouped, strict=True)
            for name, group in zip(each.classes, fold.group_of, strict=True)
        }
        stacked.group_of = tuple(map(group_of.__getitem__, stacked.ungrouped.classes))
    return stacked.with_one_spelling()


def _check_units(folds: Sequence[RawPredictions], remedy: str) -> None:
    columns = (fold.resolved_columns for fold in folds)
    names = dict.fromkeys(each.first("time") or each.first("value") for each in columns)
    if len({_TIME_UNITS & {word.removesuffix("s") for word in words(name)} for name in names}) > 1:
        cause = f"The folds may be in different units, as their columns are {name_list(names)}"
        raise refuse("units-differ", cause, f"Give them one unit and one name. Else: {remedy}")
    timed = (fold for fold in folds if fold.resolved_columns.first("time"))
    longest = [_longest_time(fold) for fold in timed if len(fold) >= _MIN_TIMES]
    if longest and max(longest) > _MAX_TIME_RATIO * min(longest):
        cause = (
            f"The folds may be in different units, as their longest {name_list(names)} runs from "
            f"{min(longest):g} to {max(longest):g}"
        )
        raise refuse("units-differ", cause, f"Give them one unit. Else: {remedy}")


def _longest_time(fold: RawPredictions) -> float:
    truth = compress(fold.truth or (), has_prediction(fold))
    return max((float(each.removesuffix(CENSORED_MARK)) for each in truth if each), default=np.nan)


def _respelled(fold: RawPredictions, spellings: dict[str, str]) -> RawPredictions:
    def respell(names: list[str]) -> list[str]:
        return list(map(spellings.get, names, names))

    return replace(
        fold,
        classes=respell(fold.classes),
        truth=fold.truth and respell(fold.truth),
        predicted=fold.predicted and respell(fold.predicted),
        maximised_class=spellings.get(fold.maximised_class, ""),
    )


def number_groups(keys: Sequence[Hashable]) -> Ints:
    """Number the distinct keys from 0, in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def disagreeing(values: Sequence[str], groups: Ints) -> Ints:
    """Return the groups whose rows do not all have the same value."""
    codes, firsts = number_groups(values), np.unique(groups, return_index=True)[1]
    return np.unique(groups[codes != codes[firsts][groups]])


def merge(raw: RawPredictions, groups: Ints, reduction: Reduction) -> RawPredictions:
    """Make one row of each group of rows, as ``number_groups`` numbers them.

    The probabilities are reduced, and the predicted label is the top class of the result. Any
    other column is ``MIXED`` where a group's rows disagree.
    """
    merged = raw.take(np.unique(groups, return_index=True)[1])
    for name, values in raw.columns.items():
        for group in disagreeing(values, groups):
            merged.columns[name][group] = MIXED
    if raw.follows_predicted:
        cause = "The file's predicted labels are not used, because its scores are merged"
        merged.problems = [
            *raw.problems,
            warn("labels-unused", cause, "The top class of the result counts."),
        ]
    return replace(
        merged,
        scores=_reduced(raw, groups, reduction),
        kind=None if raw.holds_values else "probabilities",
        predicted=None,
        follows_predicted=False,
        confidence=None,
        accepted=None,
        ungrouped=None if raw.ungrouped is None else merge(raw.ungrouped, groups, reduction),
    )


def _reduced(raw: RawPredictions, groups: Ints, reduction: Reduction) -> Floats:
    if raw.holds_values and raw.scores is not None:
        if reduction == "mean":
            return (np.bincount(groups, raw.scores[:, 0]) / np.bincount(groups))[:, None]
        highest = np.full((groups.max() + 1, 1), -np.inf)
        np.maximum.at(highest, groups, raw.scores)
        return highest
    if raw.scores is None or raw.kind is None:
        cause = "Merging rows needs a score for every class, and this run has only its top class"
        raise refuse("needs-all-scores", cause, "Save all of the model's scores.")
    reduced = np.zeros((groups.max() + 1, len(raw.classes)))
    combine = np.add if reduction == "mean" else np.maximum
    for span, block in Scores(raw.scores, raw.kind, np.arange(len(raw))).blocks():
        combine.at(reduced, groups[span], block.probabilities())
    if reduction == "mean":
        # Rounding keeps equal means tied, in whichever order their rows were added.
        return (reduced / np.bincount(groups)[:, None]).round(15)
    if len(raw.classes) != 2:
        return reduced / reduced.sum(axis=1, keepdims=True)
    if raw.positive is None:
        cause = "The positive class is not one of this run's two classes"
        raise refuse(
            "unknown-positive", cause, "Name one with `positive_class`.", found=raw.classes
        )
    reduced[:, 1 - raw.positive] = 1 - reduced[:, raw.positive]
    return reduced
