"""What did this query retrieve?"""

import pandas as pd
import streamlit as st

from pathforge_core.analysis import gallery, verdicts
from pathforge_core.analysis.hit_lists import named_hits
from pathforge_core.export.markup import gallery_html
from pathforge_core.project.retrieval_run import RetrievalRun
from pathforge_core.types.text import count, natural_key
from pathforge_dashboard.web import controls, text, url, view

OUTCOMES = {"": "Any", "right": "Right", "wrong": "Wrong"}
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


def any_of(title: str, name: str, values: pd.Series) -> str:
    options = {"": "Any"} | {value: value for value in sorted(set(values) - {""}, key=natural_key)}
    return url.choice(title, name, options, width=200)


with controls.row():
    if isinstance(run, RetrievalRun) and not run.scorecard(shown.scope).scored:
        found = named_hits(run, run.label_column(shown.scope)).queries()
    else:
        found = verdicts.mistakes_first(verdicts.verdicts(first, judge))
        found = verdicts.matching(
            found,
            label=any_of("Label", "label", pd.Series(first.evaluate().labels)),
            predicted=any_of(
                "Predicted",
                "predicted",
                pd.Series([*first.evaluate().labels, *found["predicted"].unique()]),
            ),
            outcome=url.choice("Outcome", "outcome", OUTCOMES, width=200),
        )
    found = verdicts.matching(
        found, query=url.typed("Id", "query", placeholder="All or part of an id")
    )

size = gallery.page_size(k, len(entries))
with st.container(horizontal=True, vertical_alignment="center"):
    order = ", the most confident mistakes first" if "correct" in found else ""
    several = " Filters follow the first run." if len(entries) > 1 else ""
    text.caption(f"{count(len(found), shown.noun)}{order}. {judge.meaning}{several}")
    page = verdicts.page_of(found, url.page_number(verdicts.page_count(found, size)), size)
pictures = shown.workspace.pictures
st.html(gallery_html(gallery.cards(page, entries, judge, pictures)))

if isinstance(run, RetrievalRun) and (drawn := gallery.rendered(run, found)):
    st.subheader("PathForge's own pictures", anchor=False)
    sample = url.choice("Slide", "sample", drawn, width=300)
    for folder, jpeg in gallery.renderings(run, sample).items():
        st.image(jpeg, RENDERINGS[folder])
