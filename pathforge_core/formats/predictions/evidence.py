"""What values say about a column's role. Arrays have one entry per row, and NaN or -1 for none."""

import math
from collections.abc import Sequence

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints

#: Fewer rows than this can agree, or fail to, by chance.
TELLING_ROWS = 20
#: Real files hold probabilities a hair above 1.
HAIR = 1e-3
#: What stands for "missing" among logits.
NINES = (99, 999, 9999, 99999)

_STANDARD_ERRORS = 3
_SUM_ERROR = 0.02
_MOST_MARKERS = 2


def markers(values: Floats) -> Flags:
    """Mark the one or two values, such as -1, that stand for "missing" among probabilities."""
    inside = (values >= -HAIR) & (values <= 1 + HAIR)
    outside = np.isfinite(values) & ~inside
    kinds = len(np.unique(values[outside]))
    is_rare = outside.sum() < 0.1 * inside.sum()
    is_repeated = kinds <= _MOST_MARKERS and len(np.unique(values[inside])) > 2 * kinds
    return outside if is_rare or (is_repeated and outside.sum() > kinds) else outside & False


def usable(values: Floats) -> Floats:
    return values[np.isfinite(values) & ~markers(values)]


def is_share(values: Floats) -> bool:
    """Say whether the values, markers aside, lie from 0 to 1."""
    return bool((abs(usable(values) - 0.5) <= 0.5 + HAIR).all())


def could_be_top(values: Floats, classes: int) -> bool:
    """Say whether each value could be the highest of so many probabilities."""
    return is_share(values) and bool((usable(values) >= 1 / max(2, classes) - 0.005).all())


def sums_to_one(columns: Sequence[Floats]) -> bool:
    """Judge by most rows that have a value; percentages and logarithms count too."""
    values = np.array(columns)
    values = values[:, ~np.isnan(values).any(axis=0) & (values != values.min()).any(axis=0)]
    with np.errstate(all="ignore"):
        totals = values.sum(axis=0), values.sum(axis=0) / 100, np.exp(values).sum(axis=0)
    return any((abs(each - 1) < _SUM_ERROR).sum() > len(each) / 2 for each in totals)


def step_errors(score: Floats, high: Flags, low: Flags) -> int:
    """Count the rows on the wrong side of the threshold that best puts ``high`` above ``low``."""
    known = np.isfinite(score) & ~markers(score)
    above, below = np.sort(score[high & known]), np.sort(score[low & known])
    cuts = np.concatenate([above, below])
    # A score that equals the threshold may have been rounded to it from either side.
    errors = above.searchsorted(cuts) + len(below) - below.searchsorted(cuts, "right")
    return int(errors.min(initial=len(cuts)))


def agree_beyond_chance(first: Ints, second: Ints) -> bool:
    """Say whether two codings of the same classes agree more than unrelated ones would."""
    return _agreement(first, second) > _STANDARD_ERRORS


def disagree_beyond_chance(first: Ints, second: Ints) -> bool:
    return _agreement(first, second) < -_STANDARD_ERRORS


def _agreement(first: Ints, second: Ints) -> float:
    """Return the share of equal codes less that by chance, in standard errors."""
    both = (first >= 0) & (second >= 0)
    if not (rows := int(both.sum())):
        return 0
    first, second = first[both], second[both]
    size = int(max(first.max(), second.max())) + 1
    chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size) / rows**2
    error = math.sqrt(chance * (1 - chance) / rows)
    return float(np.mean(first == second) - chance) / error if error else 0


def separates(score: Floats, codes: Ints) -> bool:
    """Say whether a score differs between two classes by more than chance."""
    known = np.isfinite(score) & ~markers(score) & (codes >= 0)
    score, codes = score[known].clip(-1e9, 1e9), codes[known]
    if len(score) < 2 or not np.ptp(score) or not np.ptp(codes):
        return False
    return bool(abs(np.corrcoef(score, codes)[0, 1]) * math.sqrt(len(score)) > _STANDARD_ERRORS)


def renaming(first: Ints, second: Ints) -> dict[int, int] | None:
    """Return the codes of ``second`` by those of ``first``, if it only renames them."""
    both = (first >= 0) & (second >= 0)
    width = int(second.max(initial=0)) + 1
    ours, theirs = np.divmod(np.unique(first[both].astype(np.int64) * width + second[both]), width)
    if not len(ours) or len(set(ours)) < len(ours) or len(set(theirs)) < len(theirs):
        return None
    return dict(zip(ours.tolist(), theirs.tolist(), strict=True))
