"""Out-of-distribution samples: those whose true label is none of the model's classes."""

from dataclasses import dataclass, replace

import numpy as np

from pathforge_core.confidence.split import split_of
from pathforge_core.confidence.threshold_config import ThresholdConfig
from pathforge_core.confidence.thresholds import apply_thresholds, decider_of
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.calibration import separation, tempered
from pathforge_core.workspace.scored_run import ScoredRun


@dataclass(frozen=True, slots=True, eq=False)
class OutOfDistribution:
    """In- and out-of-distribution samples after thresholds, at the thresholds' temperature.

    The confidence is that of the model's prediction, even if the thresholds reject it.
    """

    temperature: float
    known: Decisions
    unknown: Decisions

    def summary(self) -> dict[str, float]:
        return {
            "temperature": self.temperature,
            "auroc": separation(self.known.confidence, self.unknown.confidence),
            "confidence_known": self.known.confidence.mean(),
            "confidence_unknown": self.unknown.confidence.mean(),
            "rejected_known": float(np.mean(self.known.predicted == ABSTAIN)),
            "rejected_unknown": float(np.mean(self.unknown.predicted == ABSTAIN)),
        }


def out_of_distribution_count(scored: ScoredRun) -> int:
    out_of_distribution = scored.evaluate().categorical().out_of_distribution
    return len(out_of_distribution.samples) if out_of_distribution else 0


def out_of_distribution_of(
    scored: ScoredRun, threshold_config: ThresholdConfig
) -> OutOfDistribution | None:
    if not (out_of_distribution := scored.evaluate().categorical().out_of_distribution):
        return None
    temperature = decider_of(scored, 0, threshold_config).temperature

    def thresholded(rows: ClassPredictions) -> Decisions:
        return replace(
            tempered(rows, temperature),
            predicted=apply_thresholds(scored, 0, threshold_config, rows).predicted,
        )

    subsets = split_of(scored, 0, threshold_config.holdout).score, out_of_distribution.predict(0)
    return OutOfDistribution(temperature, *map(thresholded, subsets))
