"""How sure must a prediction be, class by class?"""

from pathforge_dashboard.widgets import controls, threshold_controls
from pathforge_dashboard.widgets.draw import draw

request = controls.request().on_all_folds()
with controls.row():
    controls.cutoff(request)
    controls.runs(request)
draw(
    "thresholds",
    request,
    plan=threshold_controls.threshold_config,
    override=threshold_controls.override,
)
