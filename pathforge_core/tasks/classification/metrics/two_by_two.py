"""Sensitivity, specificity and the predictive values, for two classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pathforge_core.model.arrays import Flags, Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Average, Outcomes
from pathforge_core.model.problem import refuse
from pathforge_core.model.ratio import ratio
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.sums import CountedOutcomes
from pathforge_core.tasks.classification.metrics.accuracy import MACRO_PRECISION, MACRO_RECALL

_Measure = Literal["recall", "precision"]


@dataclass(frozen=True, eq=False)
class _OneClassOutcomes(CountedOutcomes):
    """The recall or the precision of one class."""

    label: str
    measure: _Measure

    def __post_init__(self) -> None:
        if np.isnan(self.value("micro")):
            verb = "is" if self.measure == "recall" else "is predicted as"
            cause = f"No sample {verb} {self.label}, so the proportion has no value"
            raise refuse("empty-proportion", cause, "Score more samples, or take another cut-off.")

    def averaged(self, sums: Floats, average: Average) -> Floats:
        right, support, predictions = sums[..., self.labels.index(self.label)]
        return ratio(right, support if self.measure == "recall" else predictions, np.nan)

    def label_weights(self, average: Average) -> Floats:
        """Give a pseudo-observation to each class whose samples can change the value."""
        if self.measure == "recall":
            return self._is_own.astype(float)
        return np.sqrt(self.support())

    def label_ranges(self) -> Floats:
        if self.measure == "recall":
            return np.ones(len(self.labels))
        right, _, predictions = self.sums()[:, self.labels.index(self.label)]
        # One more right prediction of the class, or one more wrong one, moves it by this much.
        changes = np.where(self._is_own, predictions - right, right) / predictions
        weights = self.label_weights("micro")
        return ratio(changes / (predictions + 1) * (self.support() + 1) * weights.sum(), weights)

    @property
    def _is_own(self) -> Flags:
        return np.array(self.labels) == self.label


def _of(measure: _Measure, *, is_positive: bool) -> Callable[[ClassPredictions], Outcomes]:
    def outcomes(predictions: ClassPredictions) -> Outcomes:
        labels, positive = predictions.decisions.labels, predictions.positive_class()
        return _OneClassOutcomes.of(
            predictions.decisions,
            label=labels[positive if is_positive else 1 - positive],
            measure=measure,
            remark=f"The positive class is {labels[positive]}.",
            variant=labels[positive],
        )

    return outcomes


def _metric(name: str, title: str, meaning: str, measure: _Measure, *, is_positive: bool) -> Metric:
    return Metric(
        name,
        title,
        meaning,
        _of(measure, is_positive=is_positive),
        bounds=(0, 1),
        usual_average="micro",
        has_both_averages=False,
        prominence="other",
        uses_only_labels=True,
        uses_positive_class=True,
        depends_on_prevalence=measure == "precision",
        label_title=measure.title(),
        by_label=MACRO_RECALL if measure == "recall" else MACRO_PRECISION,
    )


SENSITIVITY = _metric(
    "sensitivity",
    "Sensitivity",
    "the proportion of positive samples that are predicted positive.",
    "recall",
    is_positive=True,
)
SPECIFICITY = _metric(
    "specificity",
    "Specificity",
    "the proportion of negative samples that are predicted negative.",
    "recall",
    is_positive=False,
)
PPV = _metric(
    "ppv",
    "PPV",
    "positive predictive value, the proportion of positive predictions that are correct.",
    "precision",
    is_positive=True,
)
NPV = _metric(
    "npv",
    "NPV",
    "negative predictive value, the proportion of negative predictions that are correct.",
    "precision",
    is_positive=False,
)
#: What a table at an operating point shows, unless other metrics are named.
OPERATING_POINT_METRICS = (SENSITIVITY, SPECIFICITY, PPV, NPV)
