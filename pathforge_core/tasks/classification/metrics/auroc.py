"""The area under the ROC curve."""

from functools import partial

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.ratio import ratio
from pathforge_core.stats.curves import CurveOutcomes, Steps


def share_beaten(steps: Steps) -> Floats:
    """Return the share of the other classes' samples that score lower. A tie counts half."""
    return 1 - (steps.above + steps.tied / 2) * ratio(1, steps.others, float("nan"))


AUROC = Metric(
    "auroc",
    "AUROC",
    "area under the ROC curve (macro, one-vs-rest).",
    # A sample that is scored like the other classes counts as wrong, and outscores half of them.
    partial(CurveOutcomes.of, result=share_beaten, wrong_score=0.5, is_symmetric=True),
    bounds=(0, 1),
    has_both_averages=False,
    prominence="leading",
)
