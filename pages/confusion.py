"""What is mistaken for what?"""

from dataclasses import replace

from pathforge_core.views.confusion.page import order_pick
from pathforge_core.views.shared.picks import stage_picks
from pathforge_dashboard.widgets import controls, url
from pathforge_dashboard.widgets.draw import draw

request = replace(controls.request(most_selected=1), needs_predicted_labels=True)
with controls.row():
    controls.k(request)
    url.pick(request.scale, order_pick(request))
    controls.run(request)
    url.pick(*stage_picks(request))
draw("confusion", request)
