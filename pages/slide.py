"""What is this sample, what did each run make of it, and which queries retrieve it?"""

from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets.draw import draw

request = controls.request(usual_count=4)
with controls.row():
    controls.k(request)
    controls.runs(request)
draw("slide", request)
