"""How is each file read?"""

from pathforge_dashboard.widgets import controls, layout_controls
from pathforge_dashboard.widgets.draw import draw

draw(
    "files",
    controls.request(),
    question=layout_controls.question,
    group=layout_controls.group,
    fields=layout_controls.fields,
    save=layout_controls.save,
)
