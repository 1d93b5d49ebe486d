"""Tables whose numbered columns are ranks, not classes: ``pred_1, prob_1, pred_2, prob_2``."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pathforge_core.formats.predictions import evidence, roles
from pathforge_core.formats.predictions.column import Column
from pathforge_core.formats.predictions.spelling import tidy_labels
from pathforge_core.model.arrays import Floats
from pathforge_core.model.samples import Categories

_NUMBERED = re.compile(r"(.*?)([0-9]{1,5})(\D*)", re.DOTALL)

Family = dict[int, Column]


@dataclass(frozen=True, slots=True, eq=False)
class Ranks:
    """Both lists run from the best rank down. ``scores`` may be empty."""

    labels: list[Column]
    scores: list[Column]

    def by_class(self) -> tuple[list[str], Floats] | None:
        """Return the classes and their scores, if every row ranks them all."""
        named = _coded(self.labels)
        if not len(named.names) == len(self.labels) == len(self.scores):
            return None
        samples = [column.sample for column in self.scores]
        if all(map(evidence.is_share, samples)) and not evidence.sums_to_one(samples):
            return None
        values = np.full((named.codes.shape[1], len(named.names) + 1), np.nan)
        for codes, column in zip(named.codes, self.scores, strict=True):
            values[np.arange(len(codes)), codes] = column.numbers
        return list(named.names), values[:, :-1]


def find_ranks(columns: Sequence[Column], prediction: Column | None) -> Ranks | None:
    """Know ranks by their values: in each row the scores only fall, and no label comes twice."""
    scores = _families(columns, lambda column: column.has_fractions)
    falling = [family for family in scores if _falls(family)]
    for labels in _families(columns, lambda column: not column.has_fractions):
        own = next((family for family in falling if family.keys() == labels.keys()), {})
        first = labels[min(labels)]
        is_named = roles.names_prediction(first.name) and first.repeats
        if (own or (is_named and not scores and _is_telling(first))) and _never_repeats(labels):
            return Ranks(list(labels.values()), list(own.values()))
    for family in falling:
        first = family[min(family)]
        if prediction and roles.names_score(first.name) and _is_unrelated(prediction, first):
            return Ranks([prediction], list(family.values()))
    return None


def _families(columns: Sequence[Column], fits: Callable[[Column], bool]) -> list[Family]:
    families: dict[tuple[str, str], Family] = {}
    for column in columns:
        if (match := _NUMBERED.fullmatch(column.key)) and (match[1] or match[3]) and fits(column):
            families.setdefault((match[1], match[3]), {})[int(match[2])] = column
    return [dict(sorted(family.items())) for family in families.values() if len(family) > 1]


def _falls(family: Family) -> bool:
    columns = list(family.values())
    pairs = pairwise(columns)
    return not any((a.sample < b.sample).any() or (a.numbers < b.numbers).any() for a, b in pairs)


def _never_repeats(family: Family) -> bool:
    codes = np.sort(_coded(list(family.values())).codes, axis=0)
    is_full = (codes[0] >= 0).any()
    return bool(is_full and not ((codes[1:] == codes[:-1]) & (codes[1:] >= 0)).any())


def _coded(columns: Sequence[Column]) -> Categories:
    """Encode several columns alike. The codes have shape (columns, rows)."""
    names = Categories.of(tidy_labels([label for each in columns for label in each.labels])).names
    return Categories(names, np.array([column.coded(names) for column in columns]))


def _is_telling(column: Column) -> bool:
    return len(column.table.lines) >= evidence.TELLING_ROWS


def _is_unrelated(prediction: Column, first: Column) -> bool:
    """Say whether the prediction varies, though not with the score that is always highest."""
    codes, kinds = prediction.categories.codes, len(prediction.labels)
    if kinds != 2:
        return kinds > 2
    sides = (codes == 0, codes == 1)
    return all(evidence.step_errors(first.numbers, *order) for order in (sides, sides[::-1]))
