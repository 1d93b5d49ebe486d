"""Which labels are weak, and why do macro and micro differ?"""

import streamlit as st

from pathforge_core.comparison import labels
from pathforge_core.comparison.alignment import pairable
from pathforge_core.comparison.groups import ranked_groups
from pathforge_core.comparison.ranking import length_caution
from pathforge_core.confidence.verdicts import Judge
from pathforge_core.figures.heatmaps import label_heatmap
from pathforge_core.figures.labels import gap_bars, label_bars, size_scatter
from pathforge_core.views.sheets import of_runs, per_class_sheet
from pathforge_core.workspace.entry import stacked
from pathforge_dashboard.widgets import controls, show, slices, text, url, view

MOST_BARS = 60
MOST_RUNS = 30

shown = view.current()
answer = st.container()
with controls.row():
    metric = controls.metric(shown)
    entries = controls.runs(shown, metric)
controls.explain(metric)
controls.run_problems(entries)
text.warning(length_caution(entries, metric))

table = labels.per_label(entries, metric)
with answer:
    text.lead(labels.headline(table, metric))
with controls.row():
    part = url.views(
        bars="By label",
        runs="Label by run",
        size="Against size",
        gap="Macro and micro",
        slices="By column",
        table="Table",
    )
    sort = url.segments(
        "Sort",
        "sort",
        {"value": "Weakest first", "size": "Largest first"},
        label_visibility="collapsed",
    )
order = labels.weakest_first(table, metric) if sort == "value" else labels.largest_first(table)
if len(order) > MOST_BARS and part != "table":
    text.caption(f"The first {MOST_BARS} of {len(order):,} labels are drawn; the table has all.")


def bars() -> None:
    drawn = label_bars(table, labels=order[:MOST_BARS], title=metric.label_title)

    def open_queries(trace: int, point: int) -> None:
        st.session_state["chosen_label"] = order[drawn.data[trace].y[point]]

    show.figure("labels", drawn, open_queries, data=table)
    with controls.row():
        label = url.choice("Label", "label", order, resets=("predicted",), width=300)
        show.link(
            "queries", "Open its queries", label=label, predicted=None, query=None, outcome=None
        )
    text.caption("Click a bar to open the label's queries.")
    if clicked := st.session_state.pop("chosen_label", None):
        show.go_to("queries", label=clicked, predicted=None, query=None, outcome=None)


def runs() -> None:
    best = next(iter(ranked_groups(shown.entries, metric)), [])
    rows = list(dict.fromkeys([*entries, *best[:MOST_RUNS]]))
    show.figure("label_by_run", label_heatmap(labels.per_label(rows, metric), order[:MOST_BARS]))
    text.caption(f"The selected runs, then the best {min(len(best), MOST_RUNS)} of {len(best):,}.")


def size() -> None:
    show.figure("label_size", size_scatter(table, metric.label_title))


def gap() -> None:
    for _, of_run in table.groupby("run", sort=False):
        parts = labels.macro_micro_gap(of_run)
        text.lead(of_run["name"].iloc[0])
        text.caption(labels.gap_sentence(parts))
        show.figure(f"gap_{of_run['run'].iloc[0]}", gap_bars(parts.head(20)))
    text.caption(
        "A small label that scores high, or a large one that scores low, lifts macro above micro."
    )


def by_column() -> None:
    paired, refusals = pairable(entries, metric)
    for problem in refusals:
        text.problem(problem)
    if paired:
        slices.by_column(paired, metric)


def listing() -> None:
    if metric.k:
        rows = labels.in_order(table, order)
        show.table(of_runs("labels", rows, label="Label", value=metric.title, count="n"), rows=20)
    else:
        classes = controls.for_each(entries, lambda entry: Judge().confusion(entry).per_class())
        rows = stacked(classes)
        show.table(
            per_class_sheet(labels.in_order(rows[rows["label"].isin(order)], order)), rows=20
        )


{"bars": bars, "runs": runs, "size": size, "gap": gap, "slices": by_column, "table": listing}[
    part
]()
