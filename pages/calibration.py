"""Can the confidence be trusted, and at which temperature?"""

from pathforge_core.views.shared.binary_mode import is_binary, mode_picks
from pathforge_dashboard.widgets import controls, threshold_controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.k(request)
    controls.runs(request)
    url.pick(*mode_picks("calibration", request))
    if not is_binary("calibration", request):
        threshold_controls.holdout(request)
draw("calibration", request, temperature=threshold_controls.temperature_slider)
