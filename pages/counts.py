"""What was in the water, and when?"""

from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets.draw import draw

draw("counts", controls.request())
