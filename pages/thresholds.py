"""How sure must a prediction be, class by class?"""

from pathforge_core.views.shared.binary_mode import is_binary, mode_picks
from pathforge_dashboard.widgets import controls, threshold_controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.k(request)
    (controls.run if is_binary("thresholds", request) else controls.runs)(request)
    url.pick(*mode_picks("thresholds", request))
draw(
    "thresholds",
    request,
    plan=threshold_controls.threshold_config,
    override=threshold_controls.override,
)
