"""Other papers' definitions of PathForge's metrics, and their alternatives to them."""

from functools import partial

from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import refuse
from pathforge_core.model.ranking import Ranking
from pathforge_core.model.ratio import ratio
from pathforge_core.tasks.retrieval.metrics.pathforge import average_precision_at, hit_at, mean_of
from pathforge_core.tasks.retrieval.votes import plurality_vote


def map_trec_at(ranking: Ranking, k: int) -> Floats:
    """Divide by all findable references, as trec_eval's ``map_cut`` does."""
    if ranking.has_repeats:
        cause = "TREC mAP has no value, because a list has the same reference twice"
        raise refuse("hit-twice", cause, "Have the search return each reference once.")
    return ratio(ranking.precision_sums[:, ranking.column(k)], ranking.known_findable())


def mrr_at(ranking: Ranking, k: int) -> Floats:
    return hit_at(ranking, k) / (ranking.relevant.argmax(axis=1) + 1)


def plurality_at(ranking: Ranking, k: int) -> Floats:
    return plurality_vote(ranking, k).correct.astype(float)


def map_pathobench_at(ranking: Ranking, k: int) -> Floats:
    return ranking.precision_sums[:, ranking.column(k)] / k


def mmv_pathobench_at(ranking: Ranking, k: int) -> Floats:
    """A query without hits has no vote, and so is wrong."""
    most = ranking.leaders[1][:, ranking.column(k)]
    return ((ranking.found_at(k) >= most) & (most > 0)).astype(float)


_variant = partial(Metric, bounds=(0, 1), prominence="other")

MAP_LENIENT = _variant(
    "map_lenient",
    "Lenient mAP",
    "Mean precision at the same-label hits in the top {k}, even in a shorter list; 0 if there is "
    "none.",
    mean_of(average_precision_at),
    source="the definition in PathForge, but without its 0 for short lists",
    family="average_precision",
)
MAP_TREC = _variant(
    "map_trec",
    "TREC mAP",
    "Precision summed at the same-label hits in the top {k}, divided by the number of same-label "
    "references that could be found.",
    mean_of(map_trec_at),
    source="map_cut in trec_eval",
    family="average_precision",
)
MRR = _variant(
    "mrr",
    "MRR",
    "One over the rank of the first same-label hit in the top {k}; 0 if there is none.",
    mean_of(mrr_at),
    source="recip_rank in trec_eval, on the top k",
    family="hit",
)
PLURALITY = _variant(
    "plurality",
    "Plurality vote",
    "Share of queries whose label is the most frequent in the top {k}; the earliest wins ties.",
    mean_of(plurality_at),
    source="the vote in the evaluation of SISH",
    uses_only_labels=True,
    family="vote",
)
MAP_PATHOBENCH = _variant(
    "map_pathobench",
    "Patho-Bench mAP",
    "Precision summed at the same-label hits in the top {k}, divided by {k}.",
    mean_of(map_pathobench_at),
    source="the definition in Patho-Bench",
    family="average_precision",
)
MMV_PATHOBENCH = _variant(
    "mmv_pathobench",
    "Patho-Bench vote",
    "Share of queries whose label is the most frequent in the top {k}; a tie for first is right.",
    mean_of(mmv_pathobench_at),
    source="the definition in Patho-Bench",
    family="vote",
)
