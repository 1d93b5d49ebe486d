"""Decision rules, which turn scores and class thresholds into a predicted label.

The default rule, ``top``, tests only the top class. The three others reproduce the code of
plankton labs.
"""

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

    ``pick`` takes the scores and a mask of those that pass, both of shape (rows, columns), and
    returns each row's column or ``ABSTAIN``. The first column wins a tie.
    """

    pick: Callable[[Floats, Flags], Ints]
    #: Whether a score that equals its threshold fails.
    strict: bool
    #: Whether the lab's code takes thresholds by position, and so needs one for every class.
    by_position: bool

    def passes(self, scores: Floats, thresholds: Floats | float) -> Flags:
        """Return a mask of the scores that pass. No score passes a threshold of NaN."""
        return scores > thresholds if self.strict else scores >= thresholds

    def critical_threshold(self, scores: Floats, passing: Flags, column: Ints | int) -> Floats:
        """Return, for each row, the threshold at which ``column`` stops being its prediction.

        This is the column's score, or -inf if it is never predicted, or inf if it always is.
        """
        cells, trial = (np.arange(len(scores)), column), passing.copy()
        trial[cells] = True
        critical_threshold = np.where(self.pick(scores, trial) == column, scores[cells], -np.inf)
        trial[cells] = False
        return np.where(self.pick(scores, trial) == column, np.inf, critical_threshold)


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
    """A decision rule at a temperature. A model's own abstentions are kept under every rule."""

    rule: DecisionRule = "top"
    temperature: float = 1

    @property
    def lab(self) -> LabRule | None:
        return LAB_RULES.get(self.rule)

    def compared(self, predictions: ClassPredictions) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks of rows with the float64 scores that are compared with the thresholds.

        Probabilities are not renormalised. None of the labs does so, and it would move rounded
        scores across a threshold.
        """
        if predictions.scores is None:
            raise refuse(
                "needs-all-scores",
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
        """Return the predictions after thresholds.

        The confidence is the accepted class's score, or the top score for a rejected row.
        """
        if not (lab := self.lab):
            return self.before(predictions).above(thresholds)
        predicted, confidence = np.empty(len(predictions), np.intp), np.empty(len(predictions))
        for span, scores in self.compared(predictions):
            predicted[span] = picked = lab.pick(scores, lab.passes(scores, thresholds))
            picked_scores = scores[np.arange(len(scores)), picked]
            confidence[span] = np.where(picked == ABSTAIN, scores.max(axis=1), picked_scores)
        return replace(predictions.decisions, predicted=predicted, confidence=confidence.clip(0))

    def class_sweep(self, predictions: ClassPredictions, thresholds: Floats, code: int) -> Sweep:
        """Sweep one class's threshold while the other classes keep theirs."""
        if not (lab := self.lab):
            before = self.before(predictions)
            critical_threshold = np.where(before.predicted == code, before.confidence, -np.inf)
        else:
            critical_threshold = np.empty(len(predictions))
            for span, scores in self.compared(predictions):
                critical_threshold[span] = lab.critical_threshold(
                    scores, lab.passes(scores, thresholds), code
                )
        is_class = predictions.decisions.truth == code
        return Sweep.of_class(
            critical_threshold, is_class, int(is_class.sum()), strict=bool(lab and lab.strict)
        )

    def flat_sweep(self, predictions: ClassPredictions) -> Sweep:
        """Sweep one threshold shared by all classes, under which only the top class can be
        accepted.
        """
        if not (lab := self.lab):
            return Sweep.of(self.before(predictions))
        tops = self.after(predictions, np.full(len(predictions.decisions.labels), -1.0))
        return Sweep.of(tops, strict=lab.strict)
