"""Which method is best, over folds and cohorts?"""

from pathforge_core.views.shared.picks import transform_picks
from pathforge_core.views.table.request import TableRequest
from pathforge_dashboard.widgets import controls, url
from pathforge_dashboard.widgets.draw import draw

request = controls.request()
table = TableRequest(request)
with controls.row():
    controls.metric(request)
    url.picks(table.more_metrics)
    url.pick(*table.task_picks)
    url.picks(request.filters[0], wrap=True)
    url.pick(*transform_picks(request, request.scored_runs))
draw("table", request)
