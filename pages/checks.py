"""Can I trust these numbers?"""

import streamlit as st

from pathforge_core.comparison.ranking import unscored_reasons, usual_metric
from pathforge_core.export.markup import problems_html
from pathforge_core.figures.intervals import excess_plot
from pathforge_core.tasks.retrieval import audits
from pathforge_core.views import sheets
from pathforge_core.views.sheet import Sheet
from pathforge_core.workspace import problems as checks
from pathforge_core.workspace.columns import slice_values, usual_grouping
from pathforge_dashboard.widgets import controls, downloads, show, text, url, view

MOST_DRAWN = 40

shown = view.current()
answer = st.container()


def problems() -> None:
    where = shown.workspace.location, shown.catalog
    found = shown.later(checks.all_problems, *where, shown.entries) if shown.request() else None
    with answer:
        text.lead(
            "Checking the runs..." if found is None else checks.headline(found, shown.entries)
        )
    if found:
        names = {entry.id: entry.name for entry in shown.entries}
        text.markup(problems_html(checks.by_kind(found), names))
        downloads.control("problems", Sheet("problems", checks.problem_table(found)))


def leakage() -> None:
    with controls.row():
        metric = controls.metric(shown)
    if (table := shown.later(audits.leakage, shown.entries, metric)) is None:
        return
    with answer:
        text.lead(audits.leakage_sentence(table, shown.entries))
    show.table(sheets.leakage_sheet(table, metric), rows=18)
    text.caption(
        f"Shares of the top {metric.k} hits as saved. No metric counts the query itself. Removing "
        "the other leaks makes lists shorter, which lowers precision and zeroes mAP where they "
        "fall short of k. For the true value, run again with exclusion_level: patient."
    )


def site() -> None:
    if not (
        columns := list(
            slice_values([entry.run for entry in shown.entries], shown.scope.label_column)
        )
    ):
        text.message("The annotations have no column, such as center, to audit.")
        return
    with controls.row():
        column = url.choice("Column", "by", columns, usual_grouping(columns), width=260)
        k = controls.cutoff(shown)
    if (table := shown.later(audits.site_bias, shown.entries, column, k)) is None:
        return
    with answer:
        text.lead(audits.site_sentence(table, shown.entries, column))
    text.caption(
        f"The share of the top {k} hits with the query's own {column}, less the share expected "
        "from the findable references of each hit's label. Its own patient counts on neither side."
    )
    if len(table):
        show.figure("site_bias", excess_plot(table.head(MOST_DRAWN)))
        show.table(sheets.site_sheet(table))


if shown.task == "retrieval" and shown.entries:
    part = url.views(problems="Problems", leakage="Leakage", site="Site bias")
    if part != "problems" and shown.request():
        unscored = [entry for entry in shown.entries if not entry.card.scored]
        for problem in unscored_reasons(unscored, usual_metric(shown.entries)):
            text.problem(problem)
    {"problems": problems, "leakage": leakage, "site": site}[part]()
else:
    problems()
