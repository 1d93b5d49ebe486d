"""Which combination is best, and which setting matters?"""

import streamlit as st

from pathforge_core.analysis import leaderboard as board
from pathforge_core.analysis.entry import Entry
from pathforge_core.analysis.groups import ranked_groups
from pathforge_core.analysis.thresholds import MEANINGS, thresholds_of
from pathforge_core.export.sheets import ranking_sheet
from pathforge_core.figures.heatmaps import setting_heatmap
from pathforge_core.figures.runs import metric_curves
from pathforge_core.types.metric import DEFINITIONS
from pathforge_dashboard.web import controls, plans, show, text, unlabelled, url, view

shown = view.current()
settings = board.setting_values(shown.entries)
answer = st.container()
with controls.row():
    metric = controls.metric(shown)
    titles = {name: definition.title for name, definition in DEFINITIONS[shown.task].items()}
    usual = () if metric.k else ("accuracy", "macro_f1", "ece")
    also = url.choices("More metrics", "show", titles, usual, placeholder="None")
    entries = board.filtered(
        shown.entries, url.pairs("Filter", "where", settings, placeholder="All runs")
    )
others = [metric.sibling(name) for name in also if name != metric.name]
complete = shown.request([metric, *others])
groups = ranked_groups(entries, metric)
selected = url.read_all("run", {entry.id for entry in shown.entries})
controls.explain(metric, *others)

table = board.leaderboard(entries, metric, others)
with answer:
    text.lead(board.headline(groups, metric))
text.warning(board.grouping_caution(groups))
text.warning(board.length_caution(entries, metric))
for problem in board.unscored_reasons(entries, metric):
    text.problem(problem)
text.caption(board.rows_left_out(entries))
show.run_table(ranking_sheet(table, metric, others), list(table["run"]), selected, rows=17)
text.caption(f"Tick runs to take them to the other pages. {board.status_legend(table)}")
if len(entries) == 1 and not metric.k:
    text.caption(controls.score_source(entries[0], None))


def grid(group: list[Entry]) -> None:
    varying = list(board.setting_values(group))
    if len(varying) < 2:
        text.message("The grid needs two settings that vary.")
        return
    with controls.row():
        rows = url.choice("Rows", "rows", varying, width=260)
        columns = url.choice("Columns", "columns", varying, board.partner(varying, rows), width=260)
    show.figure(
        "grid", setting_heatmap(board.setting_grid(group, metric, rows, columns), rows, columns)
    )
    text.caption(
        f"Mean {metric.full_title} of the runs in each cell. {board.summary(group, metric)} "
        "Where n differs between cells, so does the mix of the other settings."
    )


def curves(group: list[Entry]) -> None:
    chosen = [entry for entry in shown.entries if entry.id in selected] or group[:5]
    points = board.curves(chosen[: controls.MOST_RUNS], metric)
    show.figure(
        "curves", metric_curves(points, title=f"{metric.average} {metric.definition.title}")
    )
    text.caption("The ticked runs." if selected else "The best runs; tick others to see theirs.")


if entries and all(entry.card.status == "unlabelled" for entry in entries):
    chosen = thresholds_of(entries[0], None, plans.linked_plan(entries[0]))
    text.lead(f"{entries[0].name}: {chosen.headline()}")
    text.caption(f"{MEANINGS[chosen.plan.rule]} The Thresholds page changes them.")
    unlabelled.spread_and_counts(chosen)
elif groups and (metric.k or len(settings) > 1):
    parts = {"grid": "Setting by setting"} | ({"curves": "Against k"} if metric.k else {})
    {"grid": grid, "curves": curves}[url.views(**parts)](groups[0])
