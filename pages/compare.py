"""How do these runs differ, and is it more than chance?"""

from pathforge_core.views.compare.table_rows import asks_for_rows
from pathforge_dashboard.widgets import controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request(usual_count=2)
with controls.row():
    controls.metric(request)
    if not asks_for_rows(request):
        controls.runs(request)
        url.pick(*request.comparison_picks())
    else:
        url.pick(*request.transform_picks(request.scored_runs))
draw("compare", request)
