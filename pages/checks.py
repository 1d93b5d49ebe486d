"""Can I trust these numbers?"""

from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets.draw import draw

draw("checks", controls.request())
