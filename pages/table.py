"""Which method is best, over folds and cohorts?"""

from pathforge_core.views.table.request import TableRequest
from pathforge_dashboard.widgets import controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
with controls.row():
    controls.metric(request)
    url.picks(TableRequest(request).more_metrics)
    url.picks(request.filters[0], wrap=True)
    url.pick(*request.transform_picks(request.scored_runs))
draw("table", request)
