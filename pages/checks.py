"""Can I trust these numbers?"""

from pathforge_core.analysis import checks
from pathforge_core.export.markup import problems_html
from pathforge_dashboard.web import text, view

shown = view.current()
problems = None
if shown.request():
    problems = shown.later(
        checks.all_problems, shown.workspace.location, shown.catalog, shown.entries
    )
if problems is None:
    text.message("The runs are being checked.")
else:
    text.lead(checks.headline(problems, shown.entries))
    text.markup(
        problems_html(checks.by_kind(problems), {entry.id: entry.name for entry in shown.entries})
    )
