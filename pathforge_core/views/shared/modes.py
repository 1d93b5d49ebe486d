"""Thresholds and Calibration open on a simpler view for retrieval, and for two classes."""

import numpy as np

from pathforge_core.views.blocks.choices import Pick
from pathforge_core.views.shared.gallery import hits_of
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.threshold_links import THRESHOLD_PARAMETERS
from pathforge_core.workspace.scored_run import ScoredRun

#: The view for any number of classes.
CLASSES = "classes"
_FOR_TWO_CLASSES = {
    "thresholds": {"binary": "One cut-off", CLASSES: "A threshold for each class"},
    "calibration": {"binary": "Risk", CLASSES: "Top-label confidence"},
}
_FOR_HITS = {"thresholds": {"scores": "Scores of first hits", CLASSES: "Votes"}}
#: A link with any of these is about the view for any number of classes.
_OF_CLASSES = {
    "thresholds": (*THRESHOLD_PARAMETERS, "view", "split"),
    "calibration": ("t", "view", "split"),
}


def mode_picks(page: str, request: Request) -> list[Pick[str]]:
    """Return the switch between a page's two views, if the first run has both."""
    if (
        page not in _OF_CLASSES
        or not request.selected
        or not (first := request.first).lists_samples
    ):
        return []
    if request.task.has_k:
        titles = _FOR_HITS.get(page) if page in _FOR_HITS and _has_scores(first) else None
    else:
        has_risks = first.summary.positive_class and first.samples().predict(0).scores is not None
        titles = _FOR_TWO_CLASSES[page] if has_risks else None
    has_file = page == "thresholds" and first.run.thresholds.given
    usual = CLASSES if has_file or any(map(request.choices.text, _OF_CLASSES[page])) else None
    return [request.choices.pick("Mode", "mode", titles, usual, style="tabs")] if titles else []


def _has_scores(scored: ScoredRun) -> bool:
    return bool((named := hits_of(scored)) and not np.isnan(named.scores).all())


def mode_of(page: str, request: Request) -> str:
    return next((pick.value for pick in mode_picks(page, request)), CLASSES)
