"""How scores and class thresholds become a verdict: this product's rule, and three labs' own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pathforge_core.confidence.sweeps import Sweep
from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.decisions import ABSTAIN, DecisionRule, Decisions
from pathforge_core.model.problem import refuse
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.calibration import tempered


class LabRule(NamedTuple):
    """A rule that tests every class's score, so that one class's threshold affects the others.

    ``pick`` takes scores and which of them pass, both of shape (rows, columns), and gives each
    row's column or ``ABSTAIN``. The first column wins a tie.
    """

    pick: Callable[[Floats, Flags], Ints]
    #: Whether a score that equals its threshold fails.
    strict: bool
    #: Whether the lab's code takes thresholds by position, and so needs one for every class.
    by_position: bool

    def passes(self, scores: Floats, thresholds: Floats | float) -> Flags:
        """Test scores. A threshold of NaN is never passed."""
        return scores > thresholds if self.strict else scores >= thresholds

    def reach(self, scores: Floats, passing: Flags, column: Ints | int) -> Floats:
        """Return how high ``column``'s threshold can go before it loses each row.

        That is its score; or -inf for a row that it never gets, and inf for one it never loses.
        """
        cells, trial = (np.arange(len(scores)), column), passing.copy()
        trial[cells] = True
        reach = np.where(self.pick(scores, trial) == column, scores[cells], -np.inf)
        trial[cells] = False
        return np.where(self.pick(scores, trial) == column, np.inf, reach)


def _best_passing(scores: Floats, passing: Flags) -> Ints:
    best = np.where(passing, scores, -np.inf).argmax(axis=1)
    return np.where(passing.any(axis=1), best, ABSTAIN)


def _sole_passing_or_top(scores: Floats, passing: Flags) -> Ints:
    """Where several pass, take the top score even if it is not among them."""
    passes = passing.sum(axis=1)
    chosen = np.where(passes > 1, scores.argmax(axis=1), passing.argmax(axis=1))
    return np.where(passes > 0, chosen, ABSTAIN)


LAB_RULES: dict[DecisionRule, LabRule] = {
    "sykepic": LabRule(_best_passing, strict=False, by_position=False),
    "cencoos": LabRule(_best_passing, strict=True, by_position=True),
    "whoi": LabRule(_sole_passing_or_top, strict=True, by_position=True),
}


@dataclass(frozen=True, slots=True)
class Decider:
    """A decision rule at a temperature. Whatever the rule, a run's own abstention stays one."""

    rule: DecisionRule = "top"
    temperature: float = 1

    @property
    def lab(self) -> LabRule | None:
        return LAB_RULES.get(self.rule)

    def compared(self, predictions: ClassPredictions) -> Iterator[tuple[slice, Floats]]:
        """Yield, a block of rows at a time, the float64 numbers that thresholds are compared with.

        Probabilities are not divided by their sum: no lab does, and it would move rounded scores
        across a threshold.
        """
        if predictions.scores is None:
            raise refuse(
                f"The decision rule {self.rule} needs a score for every class, and this run has "
                "only its top prediction",
                "Use the decision rule top, or save all of the model's scores.",
            )
        scale = predictions.scale if self.temperature == 1 else "softmax"
        for span, block in predictions.scores.blocks():
            if scale in ("saved", "percent"):
                scores = block.raw() / (100 if scale == "percent" else 1)
            else:
                scores = block.probabilities(self.temperature)
            scores[predictions.decisions.predicted[span] == ABSTAIN] = -np.inf
            yield span, scores

    def before(self, predictions: ClassPredictions) -> Decisions:
        """Return the run's predictions, each with the score that a threshold is compared with."""
        if self.temperature != 1 or predictions.scale == "softmax" or not predictions.scores:
            return tempered(predictions, self.temperature)
        decisions = predictions.decisions
        confidence = np.empty(len(predictions))
        for span, scores in self.compared(predictions):
            confidence[span] = scores[np.arange(len(scores)), decisions.predicted[span]]
        return replace(decisions, confidence=confidence.clip(0))

    def after(self, predictions: ClassPredictions, thresholds: Floats) -> Decisions:
        """Return the verdicts. The confidence is the accepted class's score, else the top one."""
        if not (lab := self.lab):
            return self.before(predictions).above(thresholds)
        predicted, confidence = np.empty(len(predictions), np.intp), np.empty(len(predictions))
        for span, scores in self.compared(predictions):
            predicted[span] = picked = lab.pick(scores, lab.passes(scores, thresholds))
            own = scores[np.arange(len(scores)), picked]
            confidence[span] = np.where(picked == ABSTAIN, scores.max(axis=1), own)
        return replace(predictions.decisions, predicted=predicted, confidence=confidence.clip(0))

    def class_sweep(self, predictions: ClassPredictions, thresholds: Floats, code: int) -> Sweep:
        """Sweep one class's threshold while the other classes keep theirs."""
        if not (lab := self.lab):
            before = self.before(predictions)
            reach = np.where(before.predicted == code, before.confidence, -np.inf)
        else:
            reach = np.empty(len(predictions))
            for span, scores in self.compared(predictions):
                reach[span] = lab.reach(scores, lab.passes(scores, thresholds), code)
        own = predictions.decisions.truth == code
        return Sweep.of_class(reach, own, int(own.sum()), strict=bool(lab and lab.strict))

    def flat_sweep(self, predictions: ClassPredictions) -> Sweep:
        """Sweep one threshold for all classes, under which only a top class can win."""
        if not (lab := self.lab):
            return Sweep.of(self.before(predictions))
        tops = self.after(predictions, np.full(len(predictions.decisions.labels), -1.0))
        return Sweep.of(tops, strict=lab.strict)
