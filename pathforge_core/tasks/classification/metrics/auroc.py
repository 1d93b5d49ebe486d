"""The area under the ROC curve."""

from functools import partial

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.ratio import ratio
from pathforge_core.stats.curves import CurveOutcomes, Steps


def share_beaten(steps: Steps) -> Floats:
    """A tie counts half. So does a miss: a sample that is scored like the other classes."""
    return 1 - (steps.above + steps.tied / 2) * ratio(1, steps.others, float("nan"))


AUROC = Metric(
    "auroc",
    "AUROC",
    "Chance that a class's sample outscores another's; beyond two classes, the mean over them.",
    partial(CurveOutcomes.of, result=share_beaten, wrong_score=0.5, is_symmetric=True),
    bounds=(0, 1),
    has_both_averages=False,
    prominence="leading",
)
