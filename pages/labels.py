"""Which labels are weak, and why do macro and micro differ?"""

from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.metric(request)
    controls.runs(request)
draw("labels", request)
