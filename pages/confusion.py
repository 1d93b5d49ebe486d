"""What is mistaken for what?"""

import pandas as pd
import streamlit as st

from pathforge_core.confidence.verdicts import matching, mistakes_first, verdicts
from pathforge_core.export.markup import tiles_html
from pathforge_core.figures.heatmaps import confusion_heatmap, outline
from pathforge_core.model.text import count, plural
from pathforge_core.stats.confusion import Order
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.views.sheets import titled
from pathforge_core.workspace import gallery
from pathforge_dashboard.widgets import controls, plans, show, text, url, view

MOST_LABELS = 60
#: A matrix with more labels takes the whole width.
MOST_BESIDE = 26
PREVIEWED = 12
ORDERS: dict[Order, str] = {"name": "Name", "size": "Largest first", "f1": "Weakest first"}

shown = view.current()
answer = st.container()
with controls.row():
    k = controls.cutoff(shown)
    scale = controls.scale()
    order = url.choice("Sort", "sort", ORDERS, width=150)
    entry = controls.run(shown, controls.linked_metric(shown, k))
    judge = plans.judge(entry, k)
controls.run_problems([entry])
confusion = judge.confusion(entry)
labels = confusion.seen(order)
if len(labels) > MOST_LABELS:
    chosen = url.choices(
        "Classes", "classes", {name: name for name in labels}, placeholder="The 25 most confused"
    )
    kept = set(chosen[:MOST_LABELS] or confusion.most_confused(25))
    labels = [name for name in labels if name in kept]
cells, pairs = confusion.cells(scale, labels), confusion.pairs()
label = url.read("label", confusion.labels, "")
predicted = url.read("predicted", (*confusion.labels, confusion.abstain), "")
with answer:
    text.lead(confusion.headline(shown.noun))
text.caption(f"{judge.meaning_for(entry)} {controls.SCALE_MEANINGS[scale]}")


def select(row: pd.Series) -> None:
    url.update(label=row["label"], predicted=row["predicted"], outcome=None, query=None)


if len(labels) <= MOST_BESIDE:
    left, right = st.columns([5, 3])
    cell_heading = right
else:
    cell_heading, left, right = st.container(), st.container(), st.container()
with left:
    heatmap = outline(confusion_heatmap(cells), cells, label, predicted)
    show.figure("confusion", heatmap, lambda _, point: select(cells.iloc[point]), data=cells)
with right:
    if label and predicted and isinstance(entry.run, ClassifierRun) and entry.run.source.is_summary:
        text.message("PathForge saved only a summary, so the samples in a cell are unknown.")
    elif label and predicted:
        inside = mistakes_first(matching(verdicts(entry, judge), label=label, predicted=predicted))
        with cell_heading:
            text.lead(f"{label} → {predicted}: {count(len(inside), shown.noun)}")
            show.link("queries", "Open in the gallery", outcome=None, query=None)
        text.markup(
            tiles_html(gallery.tiles(inside.head(PREVIEWED), entry, shown.workspace.pictures))
        )
    else:
        text.caption(f"Click a cell or a pair to see its {plural(shown.noun)}.")
    st.subheader("Most confused pairs", anchor=False)
    sheet = titled(
        "confused_pairs",
        pairs,
        label="True",
        predicted="Predicted",
        count="n",
        share="Share of true",
    )
    show.clickable_table(sheet, lambda row: select(pairs.iloc[row]), rows=12)
