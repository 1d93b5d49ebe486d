"""How do these runs differ, and is it more than chance?"""

import streamlit as st

from pathforge_core.comparison import side_by_side
from pathforge_core.comparison.alignment import align, pairable, unevenness
from pathforge_core.comparison.estimates import (
    across_metrics,
    estimates,
    selection_caution,
    verdict,
)
from pathforge_core.comparison.groups import differences
from pathforge_core.comparison.ranking import length_caution
from pathforge_core.confidence.verdicts import Judge
from pathforge_core.figures.heatmaps import compact, confusion_heatmap, difference_heatmap
from pathforge_core.figures.intervals import grouped_intervals
from pathforge_core.figures.runs import metric_curves
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.text import count, plural
from pathforge_core.views import sheets
from pathforge_dashboard.widgets import controls, show, slices, text, url, view

MOST_LABELS = 25

shown = view.current()
answer = st.container()
with controls.row():
    metric = controls.metric(shown)
    picked = controls.runs(shown, metric, default=2)
controls.run_problems(picked, grouping=False)
if len(picked) < 2:
    remedy = "Pick a second one above." if len(shown.entries) > 1 else "There is no other here."
    raise InputError(Problem("A comparison needs two runs", remedy, "note"))
by_id = {entry.id: entry for entry in picked}
with controls.row():
    baseline = by_id[url.choice("Baseline", "baseline", {id: e.name for id, e in by_id.items()})]
    parts = {"metrics": "Metrics"} | ({"curves": "Against k"} if metric.k else {})
    parts |= {"labels": "Labels", "confusion": "Confusion", "queries": plural(shown.noun).title()}
    part = url.views(**parts, slices="Slices")
paired, refusals = pairable(list(dict.fromkeys([baseline, *picked])), metric)
for problem in refusals:
    text.problem(problem, by_id[problem.run].name)
if len(paired) < 2 or paired[0] != baseline:
    raise InputError(
        Problem("No run is left to compare with the baseline", "Pick other runs.", "note")
    )
entries, others = tuple(paired), paired[1:]
aligned = align(entries)
with answer:
    unlike = "Not measured alike. " if differences(entries) else ""
    text.lead(unlike + verdict(estimates(entries, metric, baseline), metric, baseline))
    text.caption(selection_caution(entries, shown.entries, metric))
text.warning(unevenness(entries, shown.noun))
text.warning(length_caution(entries, metric))
text.caption(
    f"{metric.title}: {metric.meaning} {aligned.description(shown.noun)} {aligned.lone_labels()}"
)


def metrics() -> None:
    settings = side_by_side.differing_settings(entries)
    if len(settings.columns) > 2:
        show.table(sheets.settings_sheet(settings, baseline.id))
    else:
        text.caption("These runs have the same settings.")
    table = across_metrics(entries, metric.companions(), baseline)
    show.table(sheets.comparison_sheet(table), rows=16)
    if metric.k and metric.name != "map":
        text.warning(length_caution(entries, metric.sibling("map")))
    text.caption(
        f"p comes from swapping {aligned.moved(shown.noun)}, and is Holm-corrected over each "
        "metric's runs. It cannot be below 0.0005."
    )


def curves() -> None:
    points = side_by_side.shared_curves(entries, metric.name, metric.average)
    show.figure(
        "curves",
        metric_curves(points, title=f"{metric.average} {metric.definition.title}"),
        data=points,
    )


def labels() -> None:
    table = side_by_side.label_differences(entries, metric, baseline)
    if table.empty:
        text.message("This metric has no value for single labels.")
        return
    units = dict(zip(table["label"], table["units"], strict=True))
    order = side_by_side.most_changed(table, MOST_LABELS)
    ticks = {label: f"{label} ({count(units[label], aligned.unit)})" for label in order}
    title = f"{metric.label_title}, less the baseline's"
    drawn = grouped_intervals(
        table.assign(value=table["difference"]), "label", ticks, title, zero=True
    )
    show.figure("label_differences", drawn)
    text.caption("These 95% intervals are not corrected for the number of labels.")
    show.table(sheets.label_difference_sheet(table, aligned.unit))


def confusion() -> None:
    scale = controls.scale()
    text.caption(f"{Judge(metric.k).meaning} {controls.SCALE_MEANINGS[scale]}")
    cells = side_by_side.shared_confusions(entries, metric.k, scale, MOST_LABELS)
    for entry in others:
        difference = side_by_side.confusion_difference(cells[entry], cells[baseline])
        figures = {
            "Baseline": confusion_heatmap(cells[baseline]),
            "This run": confusion_heatmap(cells[entry]),
            "This run less the baseline": difference_heatmap(difference),
        }
        text.lead(entry.name)
        for turn, (column, title) in enumerate(zip(st.columns(3), figures, strict=True)):
            with column:
                text.caption(title)
                show.figure(f"confusion_{entry.id}_{turn}", compact(figures[title]))


def queries() -> None:
    text.caption(f"Right and wrong follow the prediction. {Judge(metric.k).meaning}")
    unfiltered = dict.fromkeys(("label", "predicted", "query", "thresholds"))
    table = side_by_side.changes(entries, metric.k, baseline)
    for row in table.to_dict("records"):
        order = list(dict.fromkeys([row["run"], *(entry.id for entry in entries)]))
        with st.container(border=True):
            text.lead(row["name"])
            with controls.row():
                for change in ("fixed", "broke"):
                    title = f"{change.title()} {count(row[change], shown.noun)}"
                    show.link(
                        "queries",
                        title,
                        run=order,
                        baseline=baseline.id,
                        outcome=change,
                        **unfiltered,
                    )
    title = f"Every run fails {count(table['all-fail'][0], shown.noun)}"
    show.link(
        "queries", title, run=[entry.id for entry in entries], outcome="all-fail", **unfiltered
    )


drawers = {
    "metrics": metrics,
    "curves": curves,
    "labels": labels,
    "confusion": confusion,
    "queries": queries,
}
drawers.get(part, lambda: slices.by_column(paired, metric))()
