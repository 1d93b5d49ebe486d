"""What did this query retrieve?"""

import pandas as pd
import streamlit as st

from pathforge_core.comparison import side_by_side
from pathforge_core.confidence import verdicts
from pathforge_core.export.markup import gallery_html
from pathforge_core.model.text import count
from pathforge_core.tasks.retrieval.hit_lists import named_hits
from pathforge_core.tasks.retrieval.run import RetrievalRun
from pathforge_core.views.sheet import Sheet
from pathforge_core.workspace import gallery
from pathforge_dashboard.widgets import controls, downloads, plans, text, url, view

OUTCOMES = {"": "Any", "right": "Right", "wrong": "Wrong"}
CHANGES = {
    "fixed": "Fixed by the first run",
    "broke": "Broken by the first run",
    "all-fail": "Wrong in every run",
}
RENDERINGS = {
    "vis_retrieval_results": "PathForge's picture of this query's hits",
    "vis_retrieval_representation": "PathForge's latest picture of the representation",
}

shown = view.current()
with controls.row():
    k = controls.cutoff(shown)
    entries = controls.runs(shown, controls.linked_metric(shown, k))
controls.run_problems(entries)
first, judge = entries[0], verdicts.Judge(k)
run = first.run


def any_of(title: str, name: str, values: list[str]) -> str:
    return url.choice(title, name, {"": "Any"} | {value: value for value in values}, width=200)


def by_outcome(table: pd.DataFrame) -> pd.DataFrame:
    can_compare = len(entries) > 1 and not judge.plan
    outcome = url.choice(
        "Outcome", "outcome", OUTCOMES | (CHANGES if can_compare else {}), width=230
    )
    if outcome not in side_by_side.CHANGES:
        return verdicts.matching(table, outcome=outcome)
    by_id = {entry.id: entry for entry in entries}
    baseline = by_id[url.read("baseline", by_id, entries[1].id)]
    baseline = entries[1] if baseline is first else baseline
    if outcome != "all-fail":
        with against:
            text.caption(f"The first run against the baseline, {baseline.name}.")
    return table[
        table.index.isin(side_by_side.changed_queries(tuple(entries), k, baseline, outcome))
    ]


filters, against = controls.row(), st.container()
with filters:
    if isinstance(run, RetrievalRun) and not run.scorecard(shown.scope).scored:
        found = named_hits(run, run.label_column(shown.scope)).queries()
    else:
        judge = plans.judge(first, k)
        found = verdicts.mistakes_first(verdicts.verdicts(first, judge))
        names = verdicts.prediction_names(first, judge)
        labelled = first.card.scored
        found = verdicts.matching(
            found,
            label=any_of("Label", "label", names[:-1]) if labelled else "",
            predicted=any_of("Predicted", "predicted", names),
        )
        found = by_outcome(found) if labelled else found
    wanted = url.typed("Id", "query", placeholder="All or part of an id")
    found = verdicts.matching(found, query=wanted)

size = gallery.page_size(k, len(entries))
with st.container(horizontal=True, vertical_alignment="center"):
    order = ", the most confident mistakes first" if first.card.scored else ""
    several = " Filters follow the first run." if len(entries) > 1 else ""
    text.caption(f"{count(len(found), shown.noun)}{order}. {judge.meaning_for(first)}{several}")
    page = verdicts.page_of(found, url.page_number(verdicts.page_count(found, size)), size)
pictures = shown.workspace.pictures
text.markup(gallery_html(gallery.cards(page, entries, judge, pictures)))
downloads.control("queries", Sheet("queries", found))

if isinstance(run, RetrievalRun) and (drawn := gallery.rendered(run, found)):
    st.subheader("PathForge's own pictures", anchor=False)
    sample = url.choice("Slide", "sample", drawn, width=300)
    for folder, jpeg in gallery.renderings(run, sample).items():
        st.image(jpeg, RENDERINGS[folder])
