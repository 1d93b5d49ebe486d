"""Which pages have something to show for these runs?"""

from collections.abc import Sequence

from pathforge_core.comparison.summary.members import splitting_columns
from pathforge_core.workspace.scored_run import ScoredRun

NEED_SAMPLES = ("labels", "thresholds", "calibration", "queries")


def needless_pages(scored_runs: Sequence[ScoredRun]) -> set[str]:
    """A run that is still being read is taken to have everything."""
    if scored_runs and not scored_runs[0].task.has_samples:
        has_matrix = any(scored.run.has_predicted_labels for scored in scored_runs)
        lacking = {
            "confusion": not has_matrix,
            "compare": len(scored_runs) < 2,
            "table": len(scored_runs) < 2,
        }
        return {*NEED_SAMPLES, *filter(lacking.get, lacking)}
    readable = [scored for scored in scored_runs if scored.summary.status != "unreadable"]
    recomputed = [
        scored for scored in readable if scored.summary.is_recomputed or not scored.summary.is_final
    ]
    unlabelled = [scored for scored in readable if scored.summary.status == "unlabelled"]
    applies = {
        "table": len(readable) - len(unlabelled) > 1 or any(map(splitting_columns, recomputed)),
        "compare": len(recomputed) > 1,
        "labels": bool(recomputed) or any(scored.summary.saved for scored in readable),
        "confusion": bool(recomputed),
        "thresholds": any(scored.run.lists_samples for scored in recomputed + unlabelled),
        "calibration": any(scored.run.lists_samples for scored in recomputed),
        "queries": any(scored.run.lists_samples for scored in readable),
    }
    return {page for page, does in applies.items() if not does}
