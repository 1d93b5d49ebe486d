"""Can I trust these numbers?"""

from pathforge_core.views.audits import checks_and_audits
from pathforge_dashboard.widgets import controls
from pathforge_dashboard.widgets.draw import draw

draw(checks_and_audits, controls.request())
