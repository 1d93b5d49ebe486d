"""Can the confidence be trusted, and at which temperature?"""

from pathforge_dashboard.widgets import controls, threshold_controls
from pathforge_dashboard.widgets.draw import draw

request = controls.request().on_all_folds()
with controls.row():
    controls.cutoff(request)
    controls.runs(request)
    threshold_controls.holdout(request)
draw("calibration", request, temperature=threshold_controls.temperature_slider)
