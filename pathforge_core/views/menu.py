"""Which pages have something to show for these runs?"""

from collections.abc import Sequence

from pathforge_core.comparison.summary.members import splitting_columns
from pathforge_core.workspace.entry import Entry

NEED_SAMPLES = ("labels", "thresholds", "calibration", "queries")


def needless_pages(entries: Sequence[Entry]) -> set[str]:
    """A run that is still being read is taken to have everything."""
    if entries and not entries[0].task.has_samples:
        has_matrix = any(entry.run.has_verdicts for entry in entries)
        lacking = {
            "confusion": not has_matrix,
            "compare": len(entries) < 2,
            "table": len(entries) < 2,
        }
        return {*NEED_SAMPLES, *filter(lacking.get, lacking)}
    readable = [entry for entry in entries if entry.summary.status != "unreadable"]
    scored = [
        entry for entry in readable if entry.summary.is_recomputed or not entry.summary.is_final
    ]
    unlabelled = [entry for entry in readable if entry.summary.status == "unlabelled"]
    applies = {
        "table": len(readable) - len(unlabelled) > 1 or any(map(splitting_columns, scored)),
        "compare": len(scored) > 1,
        "labels": bool(scored) or any(entry.summary.saved for entry in readable),
        "confusion": bool(scored),
        "thresholds": any(entry.run.lists_samples for entry in scored + unlabelled),
        "calibration": any(entry.run.lists_samples for entry in scored),
        "queries": any(entry.run.lists_samples for entry in readable),
    }
    return {page for page, does in applies.items() if not does}
