"""What exactly made this run?"""

import streamlit as st

from pathforge_core.figures.calibration import class_curves
from pathforge_core.figures.patches import patch_figure
from pathforge_core.model.run import STATUSES
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.tasks.retrieval import details
from pathforge_core.tasks.retrieval.run import RetrievalRun
from pathforge_core.views.classifiers import saved_curves, saved_training_metrics
from pathforge_core.views.sheet import Sheet
from pathforge_dashboard.widgets import controls, reading, show, text, url, view

shown = view.current()
entry = controls.run(shown, controls.linked_metric(shown, None))
card = entry.run.scorecard(shown.scope)
text.lead(f"Status {card.status}: {STATUSES[card.status]}.")
text.caption(f"Id {entry.id}, at {entry.run.path}")
for problem in card.problems:
    text.problem(problem)


def manifest() -> None:
    show.table(Sheet("files", details.file_table(entry.run)))
    show.table(Sheet("manifest", details.manifest_table(entry.run)), rows=30)


def saved(run: RetrievalRun) -> None:
    table = details.saved_against_recomputed(run)
    if table.empty:
        text.message("No metrics were saved for this run. metrics --write saves them.")
        return
    text.caption(
        f"On the labels in {run.header.saved_label_column}, for all queries. "
        "Each label's value is checked too, and listed if it differs."
    )
    show.table(Sheet("saved_against_recomputed", table, decimals=6), rows=20)


def siblings(run: RetrievalRun) -> None:
    table = details.sibling_differences(run, shown.entries)
    if table.empty:
        text.message("No other run folder beside this one has a different manifest.")
    else:
        show.table(Sheet("siblings", table))


def representation(run: RetrievalRun) -> None:
    pictures = shown.workspace.pictures
    if not (samples := details.cached_samples(run, pictures)):
        text.message("No cached representation was found. Give the config, or --artifacts-dir.")
        return
    left, right = st.columns([1, 2])
    with left:
        patches = details.patch_map(run, url.choice("Sample", "sample", samples), pictures)
        show.table(Sheet("representation", patches.facts()))
    with right:
        show.figure("patches", patch_figure(patches))


def training(run: ClassifierRun) -> None:
    for column, (title, curves) in zip(st.columns(3), saved_curves(run), strict=False):
        with column:
            st.subheader(title, anchor=False)
            show.figure(title.lower().replace(" ", "_"), class_curves(curves))
    show.table(Sheet("saved_metrics", saved_training_metrics(run)))
    show.table(Sheet("files", details.file_table(run)))


if isinstance(entry.run, RetrievalRun):
    part = url.views(
        manifest="Files and manifest",
        saved="Saved and recomputed",
        siblings="Sibling runs",
        representation="Representation",
    )
    if part == "manifest":
        manifest()
    else:
        {"saved": saved, "siblings": siblings, "representation": representation}[part](entry.run)
elif isinstance(entry.run, ClassifierRun) and entry.run.source.is_summary:
    training(entry.run)
elif isinstance(entry.run, ClassifierRun):
    st.subheader("How it was read", anchor=False)
    reading.explain(entry.run)
    reading.form(entry.run)
    st.subheader("Files and settings", anchor=False)
    manifest()
