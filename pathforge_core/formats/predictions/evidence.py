"""Tests of a column's values that support or rule out a role.

Arrays have one element per row. NaN and -1 mark missing numbers and class codes.
"""

import math
from collections.abc import Sequence

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints

#: With fewer rows than this, agreement or disagreement may be due to chance.
MIN_EVIDENCE_ROWS = 20
#: The tolerance for probabilities, which in real files can be slightly above 1.
TOLERANCE = 1e-3
#: Sentinel values that mean "missing" among logits.
LOGIT_SENTINELS = (99, 999, 9999, 99999)

_STANDARD_ERRORS = 3
_SUM_ERROR = 0.02
_MAX_SENTINELS = 2


def sentinels(values: Floats) -> Flags:
    """Mark sentinel values, such as -1, that mean "missing" among probabilities."""
    inside = (values >= -TOLERANCE) & (values <= 1 + TOLERANCE)
    outside = np.isfinite(values) & ~inside
    distinct = len(np.unique(values[outside]))
    is_rare = outside.sum() < 0.1 * inside.sum()
    is_repeated = distinct <= _MAX_SENTINELS and len(np.unique(values[inside])) > 2 * distinct
    return outside if is_rare or (is_repeated and outside.sum() > distinct) else outside & False


def usable(values: Floats) -> Floats:
    return values[np.isfinite(values) & ~sentinels(values)]


def is_probability(values: Floats) -> bool:
    """Return whether all values other than sentinels lie between 0 and 1."""
    return bool((abs(usable(values) - 0.5) <= 0.5 + TOLERANCE).all())


def could_be_confidence(values: Floats, classes: int) -> bool:
    """Return whether every value could be the highest of ``classes`` probabilities."""
    return is_probability(values) and bool((usable(values) >= 1 / max(2, classes) - 0.005).all())


def sums_to_one(columns: Sequence[Floats]) -> bool:
    """Return whether most complete rows sum to 1, as probabilities, percentages or logarithms."""
    values = np.array(columns)
    values = values[:, ~np.isnan(values).any(axis=0) & (values != values.min()).any(axis=0)]
    with np.errstate(all="ignore"):
        totals = values.sum(axis=0), values.sum(axis=0) / 100, np.exp(values).sum(axis=0)
    return any((abs(each - 1) < _SUM_ERROR).sum() > len(each) / 2 for each in totals)


def threshold_errors(score: Floats, high: Flags, low: Flags) -> int:
    """Count the rows misclassified by the best threshold for separating ``high`` from ``low``."""
    known = np.isfinite(score) & ~sentinels(score)
    above, below = np.sort(score[high & known]), np.sort(score[low & known])
    cuts = np.concatenate([above, below])
    # A score that equals the threshold may have been rounded to it from either side.
    errors = above.searchsorted(cuts) + len(below) - below.searchsorted(cuts, "right")
    return int(errors.min(initial=len(cuts)))


def agree_beyond_chance(first: Ints, second: Ints) -> bool:
    """Return whether two codings of the same classes agree more than unrelated ones would."""
    return _agreement(first, second) > _STANDARD_ERRORS


def disagree_beyond_chance(first: Ints, second: Ints) -> bool:
    return _agreement(first, second) < -_STANDARD_ERRORS


def _agreement(first: Ints, second: Ints) -> float:
    """Return the observed agreement minus the chance agreement, in standard errors."""
    both = (first >= 0) & (second >= 0)
    if not (rows := int(both.sum())):
        return 0
    first, second = first[both], second[both]
    size = int(max(first.max(), second.max())) + 1
    chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size) / rows**2
    error = math.sqrt(chance * (1 - chance) / rows)
    return float(np.mean(first == second) - chance) / error if error else 0


def separates(score: Floats, codes: Ints) -> bool:
    """Return whether a score differs between two classes by more than chance."""
    known = np.isfinite(score) & ~sentinels(score) & (codes >= 0)
    score, codes = score[known].clip(-1e9, 1e9), codes[known]
    if len(score) < 2 or not np.ptp(score) or not np.ptp(codes):
        return False
    return bool(abs(np.corrcoef(score, codes)[0, 1]) * math.sqrt(len(score)) > _STANDARD_ERRORS)


def renaming(first: Ints, second: Ints) -> dict[int, int] | None:
    """Map the codes of ``first`` to those of ``second``. Return None unless one-to-one."""
    both = (first >= 0) & (second >= 0)
    width = int(second.max(initial=0)) + 1
    pairs = np.unique(first[both].astype(np.int64) * width + second[both]).tolist()
    codes = dict(divmod(pair, width) for pair in pairs)
    return codes if 0 < len(pairs) == len(set(codes.values())) else None


def top_columns(scores: Floats) -> Ints:
    """Return each row's highest column; -1 where it is tied or a score is missing."""
    highest = scores == scores.max(axis=1, keepdims=True)
    return np.where(highest.sum(axis=1) == 1, highest.argmax(axis=1), -1)
