"""How sure must a prediction be?"""

from pathforge_core.views.shared.modes import CLASSES, mode_of, mode_picks
from pathforge_dashboard.widgets import controls, threshold_controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    if mode_of("thresholds", request) == CLASSES:
        controls.k(request)
        controls.runs(request)
    else:
        controls.run(request)
    url.pick(*mode_picks("thresholds", request))
draw(
    "thresholds",
    request,
    plan=threshold_controls.threshold_config,
    override=threshold_controls.override,
)
