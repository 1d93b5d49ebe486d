"""How do these runs differ, and is it more than chance?"""

from pathforge_core.views.compare.table_rows import asks_for_rows
from pathforge_core.views.shared.picks import comparison_picks, transform_picks
from pathforge_dashboard.widgets import controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request(usual_count=2)
with controls.row():
    controls.metric(request)
    if not asks_for_rows(request):
        controls.runs(request)
        url.pick(*comparison_picks(request))
    else:
        url.pick(*transform_picks(request, request.scored_runs))
draw("compare", request)
