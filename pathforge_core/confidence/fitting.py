"""Fitting class thresholds under any decision rule, keeping those that the user has fixed.

Under the rule ``top`` each class is fitted independently. Under a lab's rule, a row that one
class rejects can go to another, so the fit uses coordinate descent: each class in turn gets its
best threshold given the others, until none changes. That search starts at 0.01, because at 0 a
class would receive every row that the others reject. Only scores of at least 0.01 then matter,
and a row has few of them.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from pathforge_core.confidence.decision_rules import Decider, LabRule
from pathforge_core.confidence.sweeps import (
    GRID,
    NEVER_RIGHT,
    RARE_BELOW,
    Choice,
    Rule,
    Sweep,
    choose_thresholds,
)
from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.problem import refuse
from pathforge_core.model.scores import ClassPredictions

LOWEST = GRID[1]
UNSETTLED = "unsettled: moves with other classes"
#: The limit on the cost of one round: candidate scores times the most that one row has.
MAX_WORK = 500_000_000

_UNCONSTRAINED_ROUNDS = 20


def fitter(
    rows: ClassPredictions, decider: Decider, rule: Rule, target: float, fixed: Mapping[int, float]
) -> Callable[[Flags], Choice]:
    """Read the scores once, and return a function that fits thresholds on any mask of ``rows``.

    ``fixed`` maps class codes to the thresholds that the user set.
    """
    before = decider.before(rows)

    def each_alone(mask: Flags) -> Choice:
        return overridden(choose_thresholds(Sweep.of(before.take(mask)), rule, target), fixed)

    if not (lab := decider.lab):
        return each_alone
    lowest = np.array([fixed.get(code, LOWEST) for code in range(len(before.labels))], float)
    candidates = CandidateScores.of(decider.compared(rows), before.truth, lowest)

    def jointly(mask: Flags) -> Choice:
        start = each_alone(mask).thresholds
        choice = choose_jointly(candidates.take(mask), lab, rule, target, start, fixed)
        return overridden(choice, fixed)

    return jointly


def overridden(choice: Choice, fixed: Mapping[int, float]) -> Choice:
    thresholds, remarks = choice.thresholds.copy(), choice.remarks.copy()
    for code, value in fixed.items():
        thresholds[code], remarks[code] = value, "overridden"
    return Choice(thresholds, remarks)


@dataclass(frozen=True, slots=True, eq=False)
class CandidateScores:
    """Each row's top score and the scores that could pass, in class order.

    The arrays have shape (rows, width). Shorter rows are padded with the score -inf and a class
    code one past the last.
    """

    scores: Floats
    classes: Ints
    truth: Ints

    @classmethod
    def of(cls, blocks: Iterable[tuple[slice, Floats]], truth: Ints, lowest: Floats) -> Self:
        """Collect the candidates. ``lowest`` holds the lowest possible threshold of each class."""
        sizes, scores, classes = np.zeros(len(truth), int), [], []
        n_kept = width = 0
        for span, block in blocks:
            kept = block >= lowest
            kept[np.arange(len(block)), block.argmax(axis=1)] = True
            sizes[span] = kept.sum(axis=1)
            n_kept, width = n_kept + sizes[span].sum(), max(width, sizes[span].max())
            if n_kept * width > MAX_WORK:
                raise refuse(
                    "over-limit",
                    "Too many scores could pass a threshold to fit under a lab's decision rule",
                    "Fit on fewer rows, as with --holdout, or use the decision rule top.",
                )
            scores.append(block[kept])
            classes.append(kept.nonzero()[1])
        used = np.arange(width) < sizes[:, None]
        candidates = cls(np.full(used.shape, -np.inf), np.full(used.shape, len(lowest)), truth)
        candidates.scores[used] = np.concatenate(scores)
        candidates.classes[used] = np.concatenate(classes)
        return candidates

    def take(self, chosen: Flags) -> Self:
        return type(self)(self.scores[chosen], self.classes[chosen], self.truth[chosen])


class _FitState:
    """The current thresholds, the scores that pass them, and the classes that need refitting."""

    def __init__(self, rows: CandidateScores, lab: LabRule, thresholds: Floats) -> None:
        self.thresholds = thresholds
        self.support = np.bincount(rows.truth, minlength=len(thresholds))
        self.needs_refit = np.ones(len(thresholds) + 1, bool)
        self._rows, self._lab = rows, lab
        self._passing = lab.passes(rows.scores, np.append(thresholds, np.nan)[rows.classes])
        self._by_class = rows.classes.argsort(axis=None, kind="stable")
        self._starts = rows.classes.ravel()[self._by_class].searchsorted(
            range(len(self.needs_refit))
        )

    def sweep(self, codes: Ints) -> Sweep:
        """Sum the sweeps of these classes, each with the other thresholds held constant."""
        critical_threshold, right = [], []
        for code in codes:
            rows, columns = self._cells(code)
            critical_threshold.append(
                self._lab.critical_threshold(self._rows.scores[rows], self._passing[rows], columns)
            )
            right.append(self._rows.truth[rows] == code)
        support = int(self.support[codes].sum())
        return Sweep.of_class(
            np.concatenate(critical_threshold),
            np.concatenate(right),
            support,
            strict=self._lab.strict,
        )

    def move(self, codes: Ints, threshold: float) -> None:
        for code in codes[self.thresholds[codes] != threshold]:
            rows, columns = self._cells(code)
            passing = self._lab.passes(self._rows.scores[rows, columns], threshold)
            changed = rows[passing != self._passing[rows, columns]]
            self.needs_refit[self._rows.classes[changed]] = True
            self._passing[rows, columns], self.thresholds[code] = passing, threshold

    def _cells(self, code: int) -> tuple[Ints, Ints]:
        cells = self._by_class[self._starts[code] : self._starts[code + 1]]
        return np.divmod(cells, self._passing.shape[1])


def choose_jointly(
    rows: CandidateScores,
    lab: LabRule,
    rule: Rule,
    target: float,
    start: Floats,
    fixed: Mapping[int, float],
) -> Choice:
    """Fit all classes except the ``fixed`` ones, starting from the thresholds in ``start``.

    The search may cycle. The rule ``precision`` then only raises thresholds, which terminates
    with every class at the target or flagged at 0.99. Other rules stop and flag the unstable
    classes.
    """
    thresholds = start.clip(LOWEST)
    thresholds[list(fixed)] = list(fixed.values())
    state, remarks = _FitState(rows, lab, thresholds), np.full(len(start), "", object)
    free = np.setdiff1d(np.arange(len(start)), np.array(list(fixed), int))
    shared = (state.support[free] < RARE_BELOW) & (rule == "knee")
    blocks = [block for block in (*free[~shared, None], free[shared]) if len(block)]

    def refit(block: Ints, lowest: float) -> Choice:
        sweep = state.sweep(block).not_below(lowest)
        choice = choose_thresholds(sweep, rule, target)
        if sweep.right.any() or rule == "precision":
            return choice._replace(thresholds=choice.thresholds.clip(lowest))
        return Choice(GRID[-1:], [NEVER_RIGHT])

    rounds = 0
    while state.needs_refit[free].any():
        rounds += 1
        for block in blocks:
            if not state.needs_refit[block].any():
                continue
            state.needs_refit[block], current = False, thresholds[block[0]]
            only_up = rounds > _UNCONSTRAINED_ROUNDS and rule == "precision"
            (threshold,), (remarks[block],) = refit(block, current if only_up else LOWEST)
            if rounds <= _UNCONSTRAINED_ROUNDS or only_up:
                state.move(block, threshold)
            elif threshold != current:
                remarks[block] = UNSETTLED
    return Choice(thresholds, remarks.tolist())
