"""The concordance index."""

from pathforge_core.model.metric import Metric
from pathforge_core.stats.concordance import ConcordanceOutcomes

C_INDEX = Metric(
    "c_index",
    "C-index",
    "Harrell's concordance index, the proportion of comparable pairs in which the earlier event "
    "has the higher risk; tied risks count half.",
    ConcordanceOutcomes.of,
    bounds=(0, 1),
    usual_average="micro",
    has_both_averages=False,
    prominence="leading",
)
