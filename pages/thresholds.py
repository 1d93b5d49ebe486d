"""How sure must a prediction be, class by class?"""

import math

import streamlit as st

from pathforge_core.confidence.thresholds import coverage, thresholds_of
from pathforge_core.figures.acceptance import coverage_curves, threshold_bars, threshold_curves
from pathforge_core.views.sheets import class_threshold_sheet, totals_sheet
from pathforge_core.workspace.entry import stacked
from pathforge_dashboard.widgets import (
    controls,
    overrides,
    plans,
    show,
    text,
    threshold_files,
    unlabelled,
    url,
    view,
)

MOST_BARS = 60

shown = view.current()
answer = st.container()
with controls.row():
    k = controls.cutoff(shown)
    entries = controls.runs(shown, controls.linked_metric(shown, k))
controls.run_problems(entries)
first = entries[0]
settings = controls.row()
with settings:
    plan = plans.plan(first)
    threshold_files.import_button(first, plan)
threshold_files.import_problems()
with settings:
    with st.spinner("Sweeping the thresholds..."):
        chosen = thresholds_of(first, k, plan)
    threshold_files.export_button(first, chosen)
with answer:
    text.lead(f"{first.name}: {chosen.headline()}" if len(entries) > 1 else chosen.headline())
several = " Overrides and the export are for the first run." if len(entries) > 1 else ""
text.caption(f"{chosen.description()}{several}")
for problem in chosen.problems:
    text.problem(problem)
if not chosen.values.any():
    text.warning("Every threshold is 0, so nothing is rejected.")


def override(labels: list[str]) -> str:
    """Let the visitor pick a class and set its threshold."""
    label = url.choice("Class", "label", labels, resets=("predicted",), width=260)
    present = chosen.by_name()[label]
    state = url.bound(
        "set",
        None if math.isnan(present) else present,
        changes=lambda value: overrides.overriding(
            first, dict(plan.overrides) | ({} if value is None else {label: round(value, 6)})
        ),
    )
    st.number_input("Its threshold", 0.0, 1.0, step=0.01, placeholder="None", width=150, **state)
    if plan.overrides:
        st.button(f"Clear overrides ({len(plan.overrides)})", on_click=lambda: url.update(set=None))
    return label


if chosen.sweep is None:
    with controls.row():
        override(list(chosen.labels))
    unlabelled.spread_and_counts(chosen)
else:
    every = controls.for_each(
        entries, lambda entry: thresholds_of(entry, k, plan.on(entry is first))
    )
    every = {entry: each for entry, each in every.items() if each.sweep}
    classes = chosen.per_class().sort_values("f1_before", kind="stable", ignore_index=True)
    with controls.row():
        part = url.views(one="One class", all="All classes", coverage="Kept against right")
        label = override(list(classes["label"])) if part == "one" else ""
    if part == "one":
        curves = stacked({entry: each.curves(label) for entry, each in every.items()})
        show.figure("threshold_curves", threshold_curves(curves), data=curves)
        text.caption(
            f"The curves are of the fitted rows, {chosen.fitted_support(label):,} of this class."
            f"{' The other classes keep their thresholds.' if chosen.decider.lab else ''}"
        )
    elif part == "all":
        show.figure("thresholds", threshold_bars(classes.head(MOST_BARS)))
    else:
        show.figure("coverage", coverage_curves(coverage(every)))
        text.caption("One threshold for all classes, from 0 to 0.99, on the scored rows.")
    show.table(totals_sheet(stacked({entry: each.totals() for entry, each in every.items()})))
    text.caption(
        "Accuracy, recall and F1 count a rejected sample as a miss. "
        "Classes follow, weakest first; click one to see its curves."
    )
    show.clickable_table(
        class_threshold_sheet(classes),
        lambda row: url.update(label=classes["label"][row], predicted=None, view=None),
    )
