"""A classifier's scored rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.evaluation import CategoricalEvaluation
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.model.text import name_key


@dataclass(frozen=True, eq=False)
class ClassifierEvaluation(CategoricalEvaluation):
    """In a run without true labels, every ``truth`` is negative."""

    predictions: ClassPredictions

    @property
    def labels(self) -> tuple[str, ...]:
        return self.predictions.decisions.labels

    @property
    def truth(self) -> Ints:
        return self.predictions.decisions.truth

    @property
    def ungrouped_labels(self) -> tuple[str, ...]:
        ungrouped = self.predictions.ungrouped
        return () if ungrouped is None else ungrouped.decisions.labels

    @property
    def nbytes(self) -> int:
        scores = self.predictions.scores
        return self.samples.table.nbytes + (scores.values.nbytes if scores else 0)

    def outcomes(self, metric: Metric) -> Outcomes:
        outcomes = metric.measure(self.predictions)
        if metric.depends_on_prevalence and len(self.labels) == 2:
            outcomes = replace(outcomes, varies_prevalence=True)
        # Runs may spell the positive class differently.
        if isinstance(variant := outcomes.variant, str):
            variant = name_key(variant)
        if maximised := self.granularity.maximised_class:
            variant = variant, name_key(maximised)
        return outcomes if variant == outcomes.variant else replace(outcomes, variant=variant)

    def outputs(self) -> Floats | None:
        confidence = self.predictions.decisions.confidence
        return confidence if np.ptp(confidence) > 0 else None

    def events(self) -> Flags | None:
        return self.truth == self.predictions.positive if self.positive_class else None

    def decisions(self, k: int) -> Decisions:
        return self.predictions.decisions

    def predict(self, k: int) -> ClassPredictions:
        return self.predictions

    def take(self, chosen: Ints | Flags) -> Self:
        return replace(
            self, samples=self.samples.take(chosen), predictions=self.predictions.take(chosen)
        )

    def with_decisions(self, predicted_labels: Decisions) -> Self:
        return replace(self, predictions=replace(self.predictions, decisions=predicted_labels))
