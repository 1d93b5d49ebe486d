"""Do the patients whom a model calls high-risk really fare worse?"""

from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets.draw import draw

request = controls.request(most_selected=1)
with controls.row():
    controls.run(request)
draw("survival", request)
