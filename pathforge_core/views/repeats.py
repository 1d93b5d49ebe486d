"""Telling a reader of single runs that they are folds or seeds."""

from collections import Counter
from collections.abc import Sequence

from pathforge_core.model.settings import repeats_in, without_repeats
from pathforge_core.model.text import count
from pathforge_core.workspace.scored_run import ScoredRun


def repeats_said(scored_runs: Sequence[ScoredRun]) -> str:
    """Return a sentence that points to the table; nothing if no run is a repeat of another."""
    settings = (scored.run.settings for scored in scored_runs)
    times = Counter(without_repeats(own) for own in settings if repeats_in(own))
    if not (sizes := [size for size in times.values() if size > 1]):
        return ""
    return (
        f"{sum(sizes):,} of these runs are folds or seeds of {count(len(sizes), 'result')}, and no "
        "rivals: the table averages them."
    )
