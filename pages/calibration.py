"""Can the confidence be trusted, and at which temperature?"""

from pathforge_core.views.shared.modes import CLASSES, mode_of, mode_picks
from pathforge_core.views.shared.picks import vote_picks
from pathforge_dashboard.widgets import controls, threshold_controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.k(request)
    controls.runs(request)
    url.pick(*vote_picks(request), *mode_picks("calibration", request))
    if mode_of("calibration", request) == CLASSES:
        threshold_controls.holdout(request)
draw("calibration", request, temperature=threshold_controls.temperature_slider)
