"""Fitting class thresholds under any decision rule, keeping those that the user has fixed.

Under the rule ``top`` each class is fitted independently. Under a lab's rule, a row that one
class rejects can go to another, so the fit uses coordinate descent: each class in turn gets its
best threshold given the others, until none changes. That search starts at 0.01, because at 0 a
class would receive every row that the others reject. Only scores of at least 0.01 then matter,
and a row has few of them.
"""

from collections.abc import Callable, Mapping

import numpy as np

from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.confidence.joint_fit import LOWEST, Shortlist, choose_jointly
from pathforge_core.confidence.sweeps import Choice, Rule, Sweep, choose_thresholds
from pathforge_core.model.arrays import Flags
from pathforge_core.model.scores import ClassPredictions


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
    shortlist = Shortlist.of(decider.compared(rows), before.truth, lowest)

    def jointly(mask: Flags) -> Choice:
        start = each_alone(mask).thresholds
        choice = choose_jointly(shortlist.take(mask), lab, rule, target, start, fixed)
        return overridden(choice, fixed)

    return jointly


def overridden(choice: Choice, fixed: Mapping[int, float]) -> Choice:
    thresholds, remarks = choice.thresholds.copy(), choice.remarks.copy()
    for code, value in fixed.items():
        thresholds[code], remarks[code] = value, "overridden"
    return Choice(thresholds, remarks)
