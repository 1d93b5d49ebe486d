"""Sweeping each class's confidence threshold over a grid, and the rules that choose one."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.ratio import ratio

Rule = Literal["knee", "first-drop", "max-f1", "precision"]
RULES: tuple[Rule, ...] = get_args(Rule)

GRID = np.arange(100) / 100
TARGET_PRECISION = 0.9
RARE_BELOW = 20
NEVER_RIGHT = "without a true positive"

#: A confidence can pass any number of the thresholds, from none to all.
_LEVELS = len(GRID) + 1
_F1_MARGIN = 0.005
_TOLERANCE = 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class Sweep:
    """Counts at every threshold of ``GRID``, with shape (classes, thresholds).

    A row is accepted as its top class if its confidence reaches the threshold. A rejected row
    stays in ``support``, which has shape (classes, 1).
    """

    accepted: Ints
    right: Ints
    support: Ints

    @classmethod
    def of(cls, decisions: Decisions, *, strict: bool = False) -> Self:
        """With ``strict``, a confidence that equals the threshold is rejected."""
        non_abstained = decisions.take(decisions.predicted != ABSTAIN)
        levels, classes = _level(non_abstained.confidence, strict), len(decisions.labels)
        cells = non_abstained.predicted.astype(np.intp) * _LEVELS + levels
        right = cells[non_abstained.correct]
        support = np.bincount(decisions.truth, minlength=classes)[:, None]
        return cls(_reaching(cells, classes), _reaching(right, classes), support)

    @classmethod
    def of_class(cls, confidence: Floats, right: Flags, support: int, *, strict: bool) -> Self:
        """Sweep a single class, over the rows that could be predicted as that class."""
        levels = _level(confidence, strict)
        return cls(_reaching(levels, 1), _reaching(levels[right], 1), np.array([[support]]))

    @property
    def precision(self) -> Floats:
        return ratio(self.right, self.accepted)

    @property
    def recall(self) -> Floats:
        return ratio(self.right, self.support)

    @property
    def f1(self) -> Floats:
        return ratio(2 * self.right, self.accepted + self.support)

    def pooled(self, classes: Flags) -> Self:
        counts = (self.accepted, self.right, self.support)
        return type(self)(*(part[classes].sum(axis=0, keepdims=True) for part in counts))

    def not_below(self, lowest: float) -> Self:
        """Give the thresholds below ``lowest`` the counts at ``lowest``, so that none is better."""
        steps = np.maximum(np.arange(len(GRID)), GRID.searchsorted(lowest))
        return type(self)(self.accepted[:, steps], self.right[:, steps], self.support)


class Choice(NamedTuple):
    """A threshold for each class, and a remark for any class where the rule needed a fallback."""

    thresholds: Floats
    remarks: list[str]


def choose_thresholds(sweep: Sweep, rule: Rule, target: float = TARGET_PRECISION) -> Choice:
    f1, last = sweep.f1, len(GRID) - 1
    remarks = np.full(len(f1), "", object)
    if rule == "knee":
        rare, never_right = sweep.support[:, 0] < RARE_BELOW, sweep.right[:, 0] == 0
        steps = np.where(rare, _knee(sweep.pooled(rare)), _knee(sweep))
        remarks[never_right] = NEVER_RIGHT
        remarks[rare] = f"under {RARE_BELOW} fitted rows: shared"
    elif rule == "first-drop":
        steps = _first(-np.diff(f1, axis=1) > _F1_MARGIN, otherwise=last)
    elif rule == "max-f1":
        steps = _first(f1 >= f1.max(axis=1, keepdims=True) - _TOLERANCE, otherwise=0)
    else:
        reached = (sweep.precision >= target - _TOLERANCE) & (sweep.accepted > 0)
        steps = _first(reached, otherwise=last)
        remarks[~reached.any(axis=1)] = "short of the target"
    return Choice(GRID[steps], remarks.tolist())


def _level(confidence: Floats, strict: bool) -> Ints:
    return GRID.searchsorted(confidence, "left" if strict else "right")


def _reaching(cells: Ints, classes: int) -> Ints:
    counts = np.bincount(cells, minlength=classes * _LEVELS).reshape(classes, _LEVELS)
    return counts[:, :0:-1].cumsum(axis=1)[:, ::-1]


def _knee(sweep: Sweep) -> Ints:
    f1 = sweep.f1
    near_best = f1 >= f1.max(axis=1, keepdims=True) - _F1_MARGIN - _TOLERANCE
    highest = len(GRID) - 1 - near_best[:, ::-1].argmax(axis=1)
    return np.where(sweep.right[:, 0] > 0, highest, 0)


def _first(holds: Flags, otherwise: int) -> Ints:
    return np.where(holds.any(axis=1), holds.argmax(axis=1), otherwise)
