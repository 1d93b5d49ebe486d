"""Which samples go wrong, and what did each run make of them?"""

from pathforge_dashboard.widgets import controls, downloads
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.k(request)
    controls.runs(request)
draw("queries", request, corrections=downloads.corrected_labels)
