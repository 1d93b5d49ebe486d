"""One predicted label per sample, whether from a vote among hits or from a classifier."""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.ratio import ratio

ABSTAIN = -1
UNCLASSIFIED = "Unclassified"

#: How scores and class thresholds give a predicted label. All but ``top`` are one lab's rule.
DecisionRule = Literal["top", "sykepic", "cencoos", "whoi"]
DECISION_RULES: tuple[DecisionRule, ...] = get_args(DecisionRule)


@dataclass(frozen=True, slots=True, eq=False)
class Decisions:
    """Arrays have shape (samples,). ``truth`` and ``predicted`` index ``labels``.

    ``predicted`` may be ``ABSTAIN``. ``confidence`` is NaN where the source gives none.
    """

    labels: tuple[str, ...]
    truth: Ints
    predicted: Ints
    confidence: Floats

    @property
    def correct(self) -> Flags:
        return self.predicted == self.truth

    @property
    def precision(self) -> float:
        """The share of the predictions that are right; NaN if there is none."""
        return float(ratio(self.correct.sum(), (self.predicted != ABSTAIN).sum(), np.nan))

    def counts(self) -> Ints:
        """Return how often each label is predicted."""
        return np.bincount(self.predicted + 1, minlength=len(self.labels) + 1)[1:]

    def above(self, thresholds: Floats) -> Self:
        """Abstain unless the confidence reaches the predicted label's threshold."""
        # An abstention looks up the last threshold, and stays an abstention whatever it is.
        accepted = self.confidence >= thresholds[self.predicted]
        return replace(self, predicted=np.where(accepted, self.predicted, ABSTAIN))

    def take(self, chosen: Ints | Flags) -> Self:
        return replace(
            self,
            truth=self.truth[chosen],
            predicted=self.predicted[chosen],
            confidence=self.confidence[chosen],
        )
