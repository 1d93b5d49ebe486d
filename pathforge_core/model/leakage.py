"""Finding the patients who are in several splits, folds or cohorts that should be disjoint."""

from collections import Counter
from collections.abc import Hashable, Iterable

from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.samples import MIXED
from pathforge_core.model.text import count, natural_key, one_spelling

#: Folds that share up to this many samples, or this share of them, were meant to be disjoint.
_ACCIDENTAL_COUNT, _ACCIDENTAL_SHARE = 2, 0.02


def in_several(names: Iterable[str], parts: Iterable[Hashable]) -> list[str]:
    """Return the names that occur in more than one part, given the part of each occurrence."""
    pairs = set(zip(one_spelling(list(names)), parts, strict=False))
    times = Counter(name for name, _ in pairs if name not in ("", MIXED))
    return sorted((name for name in times if times[name] > 1), key=natural_key)


def is_accidental(shared: int, total: int) -> bool:
    """Return whether folds that share this many of their samples were meant to be disjoint."""
    return shared <= max(_ACCIDENTAL_COUNT, _ACCIDENTAL_SHARE * total) and 2 * shared < total


def leakage(names: list[str], part: str, noun: str = "patient") -> list[Problem]:
    """Warn of the ``names`` that are in more than one ``part``, such as a fold."""
    cause = f"Leakage: {count(len(names), noun)} in more than one {part}"
    remedy = "Models were then tested on someone they had learnt from. Split by patient."
    return [warn("fold-leakage", cause, remedy, found=names)] if names else []
