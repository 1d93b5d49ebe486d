"""A classifier of two classes, with its predictions at a cut-off."""

from dataclasses import dataclass, field, replace

import numpy as np

from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.metric import Metric
from pathforge_core.model.run import value_of
from pathforge_core.model.run_summary import Value
from pathforge_core.workspace.scored_run import ScoredRun


@dataclass(frozen=True, slots=True)
class AtCutOff(ScoredRun):
    """A sample is predicted positive if its score is at least ``cut_off``."""

    cut_off: float = field(kw_only=True)

    def evaluate(self) -> Evaluation:
        evaluation = self.run.evaluate(self.scope).categorical()
        predictions = evaluation.predict(0)
        risks, positive = predictions.risks(), predictions.positive_class()
        is_called = risks >= self.cut_off
        return evaluation.with_decisions(
            replace(
                predictions.decisions,
                predicted=np.where(is_called, positive, 1 - positive),
                confidence=np.where(is_called, risks, 1 - risks),
            )
        )

    def result(self, metric: Metric) -> Value:
        if not (self.summary.is_recomputed and self.could_have(metric)):
            return Value()
        if metric.key not in self._computed:
            self._computed[metric.key] = value_of(self.run, self.evaluate(), metric)
        return self._computed[metric.key]


def two_by_two(scored: ScoredRun) -> dict[str, int]:
    """Count the true and false positives and negatives. An abstention is a false prediction."""
    predictions = scored.evaluate().categorical().predict(0)
    decisions = predictions.decisions
    is_positive, is_right = decisions.truth == predictions.positive_class(), decisions.correct
    return {
        "true_positives": int((is_positive & is_right).sum()),
        "false_negatives": int((is_positive & ~is_right).sum()),
        "false_positives": int((~is_positive & ~is_right).sum()),
        "true_negatives": int((~is_positive & is_right).sum()),
    }
