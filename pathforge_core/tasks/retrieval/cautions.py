"""Where a metric's value says more about the length of the lists than about their quality."""

from collections.abc import Iterable

from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.run import Run, Scorecard


def short_lists(card: Scorecard, k: int) -> int:
    """Count the queries with fewer than ``k`` hits."""
    return sum(card.list_lengths[:k])


def cautions(run: Run, card: Scorecard, metrics: Iterable[Metric]) -> list[Problem]:
    if card.status == "unreadable":
        return []
    cutoffs = {(metric.name, metric.k) for metric in metrics if metric.k}
    problems = []
    if beyond := sorted({k for _, k in cutoffs if k > run.depth}):
        cause = f"k = {', '.join(map(str, beyond))} exceeds the {run.depth} hits that were saved"
        problems.append(warn(cause, "There mAP is 0 and precision is diluted; use a smaller k."))
    if zeroed := [
        f"{short:,} of {sum(card.list_lengths):,} at k = {k}"
        for name, k in sorted(cutoffs)
        if name == "map" and k <= run.depth and (short := short_lists(card, k))
    ]:
        cause = f"Lists with fewer than k hits score 0 in PathForge's mAP: {', '.join(zeroed)}"
        problems.append(
            warn(cause, "Also look at map_lenient, which scores a list on the hits it has.")
        )
    return [run.own(problem) for problem in problems]
