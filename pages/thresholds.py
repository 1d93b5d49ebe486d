"""How sure must a prediction be, class by class?"""

from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets import threshold_controls as plans
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.cutoff(request)
    controls.runs(request)
draw("thresholds", request, plan=plans.threshold_config, override=plans.override)
