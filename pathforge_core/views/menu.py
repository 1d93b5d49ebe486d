"""Which pages have something to show for these runs?"""

from collections.abc import Sequence

from pathforge_core.workspace.entry import Entry


def needless_pages(entries: Sequence[Entry]) -> set[str]:
    """A run that is still being read is taken to have everything."""
    readable = [entry for entry in entries if entry.card.status != "unreadable"]
    scored = [entry for entry in readable if entry.card.scored or not entry.card.is_final]
    unlabelled = [entry for entry in readable if entry.card.status == "unlabelled"]
    applies = {
        "compare": len(scored) > 1,
        "labels": bool(scored) or any(entry.card.saved for entry in readable),
        "confusion": bool(scored),
        "thresholds": any(entry.run.lists_samples for entry in scored + unlabelled),
        "calibration": any(entry.run.lists_samples for entry in scored),
        "queries": any(entry.run.lists_samples for entry in readable),
    }
    return {page for page, does in applies.items() if not does}
