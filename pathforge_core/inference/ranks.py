"""Tables whose numbered columns are ranks, not classes: ``pred_1, prob_1, pred_2, prob_2``.

The first rank may have no number, as in ``pred, prob, pred_2, prob_2``.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.spelling import tidy_labels
from pathforge_core.inference.column import Column, sum_to_one, without
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import ask
from pathforge_core.model.samples import Categories

_NUMBERED = re.compile(r"(.*?)([0-9]{1,5})(\D*)", re.DOTALL)
_ORDINAL_ENDING = re.compile(r"(?<=[0-9])(st|nd|rd|th)(?![a-z])")

Family = dict[int, Column]


@dataclass(frozen=True, slots=True, eq=False)
class Ranks:
    """The label and score columns, both from the best rank down. ``scores`` may be empty."""

    labels: list[Column]
    scores: list[Column]

    def are_complete(self) -> bool:
        """Return whether every row ranks all classes, each with its score."""
        if not len(_coded(self.labels).names) == len(self.labels) == len(self.scores):
            return False
        return sum_to_one(self.scores) or not all(column.is_probability for column in self.scores)


def find_ranks(columns: Sequence[Column], prediction: Column | None) -> Ranks | None:
    """Detect ranked columns: in each row the scores never increase, and no label occurs twice."""
    scores = _families(columns, lambda column: column.has_fractions)
    falling = [family for family in scores if _is_descending(list(family.values()))]
    has_scores = any(len(family) > 1 for family in scores)
    for labels in _families(columns, lambda column: not column.has_fractions):
        matching_scores = next((family for family in falling if family.keys() == labels.keys()), {})
        first = labels[min(labels)]
        is_named = first.names_prediction and first.repeats
        is_telling = len(labels) > 1 and len(first.table.lines) >= evidence.MIN_EVIDENCE_ROWS
        is_possible = matching_scores or (is_named and is_telling and not has_scores)
        if not (is_possible and _never_repeats(list(labels.values()))):
            continue
        if ranks := _from_first_rank(labels, matching_scores, columns, prediction):
            return ranks
    for family in falling:
        first = family[min(family)]
        is_possible = len(family) > 1 and v.names_score(first.name)
        if is_possible and prediction and _is_unrelated(prediction, first):
            top = _top_score(family, columns)
            return Ranks([prediction], [top, *family.values()] if top else list(family.values()))
    return None


def _from_first_rank(
    labels: Family, scores: Family, columns: Sequence[Column], prediction: Column | None
) -> Ranks | None:
    """Prepend the first rank if it is named differently. A later rank never substitutes for it."""
    first, top_label = labels[min(labels)], _top_label(labels, columns)
    top_score = _top_score(scores, columns) if scores else None
    if top_label and top_score:
        return Ranks([top_label, *labels.values()], [top_score, *scores.values()])
    if len(labels) == 1:
        return None
    if min(labels) <= 1 or prediction is first:
        is_second = top_label and top_label.names_prediction and not scores
        return None if is_second else Ranks(list(labels.values()), list(scores.values()))
    if top_label := top_label or prediction:
        # Without numbered scores, the table reads as any other that has a prediction.
        return Ranks([top_label], [top_score] if top_score else []) if scores else None
    raise ask(
        "unclear-ranks",
        f"The ranks start at {first.name}, and it is unclear which column is the first rank",
        "Name it with `prediction_column`.",
        prediction=[column.name for column in columns if column.is_categorical],
    )


def _top_label(labels: Family, columns: Sequence[Column]) -> Column | None:
    """Find a column of the same classes whose label is at none of these ranks, in any row."""
    first, later = labels[min(labels)], list(labels.values())
    named = [column for column in columns if column.names_prediction]
    alike = [column for column in columns if column.words and column.words < first.words]
    labelled = (column for column in without([*named, *alike], later) if column.could_label)
    classes = _coded(later).names
    matching = (column for column in labelled if column.shares_classes(classes))
    return next((column for column in matching if _never_repeats([column, *later])), None)


def _top_score(scores: Family, columns: Sequence[Column]) -> Column | None:
    """Find the column that is never below ``scores``, preferring their unnumbered name."""
    first = scores[min(scores)]
    others = [column for column in without(columns, scores.values()) if column.has_fractions]
    alike = [column for column in others if column.words and column.words < first.words]
    named = [column for column in others if min(scores) > 1 and v.names_score(column.name)]
    for candidates in (alike, named):
        matches = [column for column in candidates if _is_descending([column, first])]
        if len(matches) == 1:
            return matches[0]
    return None


def _families(columns: Sequence[Column], fits: Callable[[Column], bool]) -> list[Family]:
    """Group the columns whose names differ only in a number. Single columns come last."""
    families: dict[tuple[str, str], Family] = {}
    for column in columns:
        key = _ORDINAL_ENDING.sub("", column.key)
        if (match := _NUMBERED.fullmatch(key)) and (match[1] or match[3]) and fits(column):
            families.setdefault((match[1], match[3]), {})[int(match[2])] = column
    ordered = sorted(families.values(), key=lambda family: len(family) == 1)
    return [dict(sorted(family.items())) for family in ordered]


def _is_descending(columns: Sequence[Column]) -> bool:
    pairs = pairwise(columns)
    return not any((a.sample < b.sample).any() or (a.numbers < b.numbers).any() for a, b in pairs)


def _never_repeats(columns: Sequence[Column]) -> bool:
    codes = np.sort(_coded(columns).codes, axis=0)
    is_full = (codes[0] >= 0).any()
    return bool(is_full and not ((codes[1:] == codes[:-1]) & (codes[1:] >= 0)).any())


def _coded(columns: Sequence[Column]) -> Categories:
    """Encode several columns alike. The codes have shape (columns, rows)."""
    names = Categories.of(tidy_labels([label for each in columns for label in each.labels])).names
    return Categories(names, np.array([column.coded(names) for column in columns]))


def _is_unrelated(prediction: Column, first: Column) -> bool:
    """Return whether the prediction varies independently of the top-ranked score."""
    codes, class_count = prediction.categories.codes, len(prediction.labels)
    if class_count != 2:
        return class_count > 2
    sides = (codes == 0, codes == 1)
    return all(evidence.threshold_errors(first.numbers, *order) for order in (sides, sides[::-1]))
