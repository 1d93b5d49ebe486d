"""Which samples go wrong, and what did each run make of them?"""

from pathforge_core.views.samples.page import card_picks
from pathforge_dashboard.widgets import controls, downloads, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.k(request)
    controls.runs(request)
    url.pick(*card_picks(request))
draw("queries", request, corrections=downloads.corrected_labels)
