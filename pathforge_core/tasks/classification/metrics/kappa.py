"""Cohen's kappa. An abstention is a category of its own, and so is always wrong."""

from dataclasses import dataclass

import numpy as np

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Average, Outcomes
from pathforge_core.model.problem import refuse
from pathforge_core.model.ratio import ratio
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.sums import CountedOutcomes


@dataclass(frozen=True, eq=False)
class _Agreement(CountedOutcomes):
    def averaged(self, sums: Floats, average: Average) -> Floats:
        right, size = sums[:2].sum(axis=-1)
        return 1 - ratio(1 - ratio(right, size, np.nan), _wrong_by_chance(sums), np.nan)

    def label_ranges(self) -> Floats:
        return ratio(np.ones(len(self.labels)), _wrong_by_chance(self.sums()))


def _wrong_by_chance(sums: Floats) -> Floats:
    _, support, predicted = sums
    return 1 - ratio((support * predicted).sum(axis=-1), support.sum(axis=-1) ** 2, np.nan)


def _kappa(predictions: ClassPredictions) -> Outcomes:
    if not np.ptp([predictions.decisions.truth, predictions.decisions.predicted]):
        raise refuse(
            "one-class", "Kappa needs two classes", "Score more samples, or another subgroup."
        )
    return _Agreement.of(predictions.decisions)


KAPPA = Metric(
    "kappa",
    "Kappa",
    "Cohen's kappa between the true and predicted labels; 1 is perfect agreement and 0 is chance.",
    _kappa,
    bounds=(-1, 1),
    usual_average="micro",
    has_both_averages=False,
    uses_only_labels=True,
    depends_on_prevalence=True,
)
