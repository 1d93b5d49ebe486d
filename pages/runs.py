"""Which run is best, and which setting matters?"""

from pathforge_core.views.counts.page import is_a_season
from pathforge_core.views.shared.picks import transform_picks
from pathforge_dashboard.widgets import controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
if all(scored.summary.status == "unlabelled" for scored in request.scored_runs):
    if not is_a_season(request):
        controls.run(request)
else:
    with controls.row():
        controls.metric(request)
        url.picks(request.columns, wrap=True)
        url.picks(request.filters[0], wrap=True)
        url.pick(*transform_picks(request, request.scored_runs))
    controls.hidden_selection(request)
draw("runs", request)
