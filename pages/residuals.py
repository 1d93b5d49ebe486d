"""How far are the predictions from the true values, and where?"""

from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.runs(request)
draw("residuals", request)
