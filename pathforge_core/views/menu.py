"""The menu: which of a task's pages have something to show, and under which headings."""

from collections.abc import Sequence

from pathforge_core.comparison.summary.members import splitting_columns
from pathforge_core.model.task import Task
from pathforge_core.model.text import plural
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun

_SECTIONS = {
    "Rank": ("runs", "table", "compare"),
    "Diagnose": ("labels", "confusion", "survival", "residuals", "queries"),
    "Decide": ("thresholds", "calibration", "counts"),
    "Inspect": ("details", "files", "checks"),
}


def menu_of(run_set: RunSet) -> dict[str, list[str]]:
    """Return the paths of the pages to offer, by the heading of their section."""
    offered = {*run_set.pages, "files"} - _empty_pages(run_set.glance)
    menu = {
        title: [page for page in pages if page in offered] for title, pages in _SECTIONS.items()
    }
    return {title: pages for title, pages in menu.items() if pages}


def page_title(page: str, task: Task) -> str:
    """Name a page in the task's own words. Its path is the same for every task."""
    noun = {"labels": task.label, "queries": task.sample}.get(page)
    return "Kaplan-Meier" if page == "survival" else (plural(noun) if noun else page).title()


def _empty_pages(scored_runs: Sequence[ScoredRun]) -> set[str]:
    """A run that is still being read is taken to have everything."""
    if scored_runs and not scored_runs[0].task.has_samples:
        empty = {"table", "compare"} if len(scored_runs) < 2 else set()
        has_matrix = any(scored.run.has_predicted_labels for scored in scored_runs)
        return empty if has_matrix else empty | {"confusion"}
    readable = [scored for scored in scored_runs if scored.summary.status != "unreadable"]
    recomputed = [
        scored for scored in readable if scored.summary.is_recomputed or not scored.summary.is_final
    ]
    unlabelled = [scored for scored in readable if scored.summary.status == "unlabelled"]
    applies = {
        "table": len(readable) - len(unlabelled) > 1 or any(map(splitting_columns, recomputed)),
        "compare": len(recomputed) > 1,
        "labels": bool(recomputed) or any(scored.summary.saved for scored in readable),
        **dict.fromkeys(("confusion", "survival", "residuals"), bool(recomputed)),
        "thresholds": any(scored.run.lists_samples for scored in recomputed + unlabelled),
        "calibration": any(scored.run.lists_samples for scored in recomputed),
        "queries": any(scored.run.lists_samples for scored in readable),
    }
    return {page for page, does in applies.items() if not does}
