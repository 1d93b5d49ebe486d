"""Which run is best, and which setting matters?"""

from pathforge_core.views.counts.page import is_a_season
from pathforge_core.views.thresholds import unlabelled
from pathforge_dashboard.widgets import controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
if all(entry.card.status == "unlabelled" for entry in request.entries):
    if is_a_season(request):
        draw("counts", request)
    else:
        controls.run(request)
        draw(unlabelled, request)
else:
    with controls.row():
        controls.metric(request)
        url.picks(request.columns)
        url.picks(request.filters[0])
        url.pick(*request.pool_picks * request.is_pooled)
    draw("runs", request)
