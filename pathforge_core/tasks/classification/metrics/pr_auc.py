"""The area under the precision-recall curve, as average precision: nothing is interpolated."""

from functools import partial

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.ratio import ratio
from pathforge_core.stats.curves import CurveOutcomes, Steps


def _precision(steps: Steps) -> Floats:
    true_positives = steps.positives.cumsum(axis=0)
    return ratio(true_positives, true_positives + steps.above + steps.tied)


PR_AUC = Metric(
    "pr_auc",
    "PR AUC",
    "area under the precision-recall curve, as average precision (of the positive class, or with "
    "more than two classes macro, one-vs-rest).",
    partial(CurveOutcomes.of, result=_precision),
    bounds=(0, 1),
    has_both_averages=False,
    uses_positive_class=True,
)
