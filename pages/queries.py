"""Which samples go wrong, and what did each run make of them?"""

from pathforge_dashboard.widgets import controls, downloads
from pathforge_dashboard.widgets.draw import draw

request = controls.request().on_all_folds()
with controls.row():
    controls.cutoff(request)
    controls.runs(request)
draw("queries", request, corrections=downloads.corrected_labels)
