"""The area under the precision-recall curve, as average precision: nothing is interpolated."""

import math
from dataclasses import replace

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.ratio import ratio
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.stats.curves import CurveOutcomes, Steps


def _precision(steps: Steps) -> Floats:
    true_positives = steps.positives.cumsum(axis=0)
    return ratio(true_positives, true_positives + steps.above + steps.tied)


def _average_precision(predictions: ClassPredictions) -> Outcomes:
    """A negative that outranks a quarter of the positives takes ln(4/3) off their precisions."""
    return replace(CurveOutcomes.of(predictions, _precision), least_spread=math.log(4 / 3))


PR_AUC = Metric(
    "pr_auc",
    "PR AUC",
    "area under the precision-recall curve, as average precision (of the positive class, or with "
    "more than two classes the one-vs-rest mean over the classes that have samples).",
    _average_precision,
    bounds=(0, 1),
    has_both_averages=False,
    uses_positive_class=True,
    depends_on_prevalence=True,
)
