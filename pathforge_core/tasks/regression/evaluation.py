"""A regression model's scored rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.arrays import Floats
from pathforge_core.model.evaluation import ValueEvaluation, as_targets
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.tasks.values import scored_rows


@dataclass(frozen=True, eq=False)
class RegressionEvaluation(ValueEvaluation):
    y_true: Floats

    @classmethod
    def of(cls, raw: RawPredictions) -> Self:
        rows, shared = scored_rows(raw)
        return cls(**shared, y_true=np.array(raw.truth, float)[rows])

    def targets(self) -> list[str]:
        return as_targets(self.y_true)

    def outcomes(self, metric: Metric) -> Outcomes:
        return metric.measure(self.y_true, self.y_pred)

    def per_sample(self) -> dict[str, Sequence[object] | Floats]:
        return {"label": self.y_true, "predicted": self.y_pred, "error": self.y_pred - self.y_true}
