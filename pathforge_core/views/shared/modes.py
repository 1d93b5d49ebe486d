"""Thresholds and Calibration open on a simpler view for a classifier of two classes."""

from pathforge_core.views.blocks.choices import Pick
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.threshold_links import THRESHOLD_PARAMETERS

_TITLES = {
    "thresholds": {"binary": "One cut-off", "classes": "A threshold for each class"},
    "calibration": {"binary": "Risk", "classes": "Top-label confidence"},
}
#: A link with any of these is about the view for any number of classes.
_OF_CLASSES = {
    "thresholds": (*THRESHOLD_PARAMETERS, "view", "split"),
    "calibration": ("t", "view", "split"),
}


def mode_picks(page: str, request: Request) -> list[Pick[str]]:
    """Return the switch between the two views, if the first run has the risks of two classes."""
    if page not in _TITLES or not request.selected:
        return []
    first = request.first
    if not (first.summary.positive_class and first.lists_samples):
        return []
    if first.evaluate().categorical().predict(0).scores is None:
        return []
    has_file = page == "thresholds" and first.run.thresholds.given
    usual = "classes" if has_file or any(map(request.choices.text, _OF_CLASSES[page])) else None
    return [request.choices.pick("Mode", "mode", _TITLES[page], usual, style="tabs")]


def is_binary(page: str, request: Request) -> bool:
    return any(pick.value == "binary" for pick in mode_picks(page, request))
