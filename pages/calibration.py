"""Can the confidence be trusted, and at which temperature?"""

from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets import threshold_controls as plans
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.cutoff(request)
    controls.runs(request)
    plans.holdout(request)
draw("calibration", request, temperature=plans.temperature_slider)
