"""What exactly made this run?"""

from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets.draw import draw

request = controls.request(most_selected=1)
with controls.row():
    controls.run(request)
draw("details", request)
