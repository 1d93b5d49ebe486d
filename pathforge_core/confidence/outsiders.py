"""Out-of-distribution samples: those whose true label is none of the model's classes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pathforge_core.confidence.plan import Plan
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.model.arrays import Floats
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.scores import Forecast
from pathforge_core.stats.calibration import auroc, tempered
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation
from pathforge_core.workspace.entry import Entry


@dataclass(frozen=True, slots=True, eq=False)
class Outsiders:
    """Both groups after thresholds, at the temperature that those belong to.

    The confidence is that of the run's own prediction, whatever the verdict.
    """

    temperature: float
    known: Decisions
    unknown: Decisions

    def confidences(self) -> dict[str, Floats]:
        return {
            "Known classes": self.known.confidence,
            "Out-of-distribution": self.unknown.confidence,
        }

    def summary(self) -> dict[str, float]:
        return {
            "temperature": self.temperature,
            "auroc": auroc(self.known.confidence, self.unknown.confidence),
            "confidence_known": self.known.confidence.mean(),
            "confidence_unknown": self.unknown.confidence.mean(),
            "rejected_known": float(np.mean(self.known.predicted == ABSTAIN)),
            "rejected_unknown": float(np.mean(self.unknown.predicted == ABSTAIN)),
        }


def outsider_count(entry: Entry) -> int:
    outsiders = _evaluation(entry)
    return len(outsiders.samples) if outsiders else 0


def outsiders_of(entry: Entry, plan: Plan) -> Outsiders | None:
    if not (outsiders := _evaluation(entry)):
        return None
    thresholds = thresholds_of(entry, None, plan)

    def judged(rows: Forecast) -> Decisions:
        verdicts = thresholds.decider.after(rows, thresholds.values)
        return replace(tempered(rows, thresholds.temperature), predicted=verdicts.predicted)

    groups = thresholds.split.score, outsiders.answers
    return Outsiders(thresholds.temperature, *map(judged, groups))


def outsider_table(entry: Entry, plans: list[Plan]) -> pd.DataFrame:
    """One row for each plan, with the keys of ``Outsiders.summary`` as columns."""
    return pd.DataFrame(each.summary() for plan in plans if (each := outsiders_of(entry, plan)))


def _evaluation(entry: Entry) -> ClassifierEvaluation | None:
    evaluation = entry.evaluate()
    return evaluation.outsiders if isinstance(evaluation, ClassifierEvaluation) else None
