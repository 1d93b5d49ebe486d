"""Fitting thresholds under any decision rule, around the ones that were set by hand."""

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
    """Go through the scores once, and return what fits on any part of ``rows``.

    ``fixed`` holds the overrides, by the class's position.
    """
    before = decider.before(rows)

    def each_alone(part: Flags) -> Choice:
        return overridden(choose_thresholds(Sweep.of(before.take(part)), rule, target), fixed)

    if not (lab := decider.lab):
        return each_alone
    lowest = np.array([fixed.get(code, LOWEST) for code in range(len(before.labels))], float)
    shortlist = Shortlist.of(decider.compared(rows), before.truth, lowest)

    def jointly(part: Flags) -> Choice:
        start = each_alone(part).thresholds
        choice = choose_jointly(shortlist.take(part), lab, rule, target, start, fixed)
        return overridden(choice, fixed)

    return jointly


def overridden(choice: Choice, fixed: Mapping[int, float]) -> Choice:
    thresholds, remarks = choice.thresholds.copy(), choice.remarks.copy()
    for code, value in fixed.items():
        thresholds[code], remarks[code] = value, "overridden"
    return Choice(thresholds, remarks)
