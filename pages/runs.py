"""Which combination is best, and which setting matters?"""

import streamlit as st

from pathforge_core.comparison import definitions, effects
from pathforge_core.comparison import estimates as comparison
from pathforge_core.comparison import ranking as board
from pathforge_core.comparison.groups import ranked_groups
from pathforge_core.figures.heatmaps import setting_heatmap
from pathforge_core.figures.intervals import ranking_plot
from pathforge_core.figures.runs import metric_curves
from pathforge_core.model.metric import DEFINITIONS
from pathforge_core.model.text import count
from pathforge_core.views.sheets import effects_sheet, ranking_sheet, titled
from pathforge_core.workspace.entry import Entry
from pathforge_dashboard.widgets import controls, reading, show, text, unlabelled, url, view

MOST_DRAWN = 30

shown = view.current()
unlabelled.instead_of_ranking(shown)
settings = board.setting_values(shown.entries)
answer = st.container()
with controls.row():
    metric = controls.metric(shown)
    titles = {name: definition.title for name, definition in DEFINITIONS[shown.task].items()}
    usual = () if metric.k else ("accuracy", "macro_f1", "ece")
    also = url.choices("More metrics", "show", titles, usual, placeholder="None")
    wanted = url.pairs("Filter", "where", settings, placeholder="All runs")
entries = board.filtered(shown.entries, wanted)
others = [metric.sibling(name) for name in also if name != metric.name]
complete = shown.request([metric, *others, *definitions.alternatives(metric)])
groups = ranked_groups(entries, metric)
found, method = None, ""
if complete:
    found, method = shown.later(comparison.standings, tuple(map(tuple, groups)), metric) or (
        None,
        "",
    )
table = comparison.with_intervals(board.leaderboard(entries, metric, others), found)
selected = url.read_all("run", {entry.id for entry in shown.entries})

with answer:
    text.lead(f"{board.headline(groups, metric)} {comparison.ties_sentence(table)}")
controls.explain(metric, *others)
with st.container(gap="xsmall"):
    text.warning(board.grouping_caution(groups))
    text.warning(board.length_caution(entries, metric))
    text.warning(definitions.leader_caution(groups[0], metric) if groups and complete else "")
    for problem in board.unscored_reasons(clear := reading.clear(entries), metric):
        text.problem(problem)
    if unclear := len(entries) - len(clear):
        text.warning(f"{count(unclear, 'file')} could not be read: see the form under the table.")
    text.warning(board.run_warnings(entries))
show.run_table(ranking_sheet(table, metric, others), list(table["run"]), selected, rows=17)
text.caption(
    f"{count(len(table), 'run')} in all. Tick runs to take them to the other pages. "
    f"{method} {board.status_legend(table)}"
)
reading.summary([entry for entry in entries if entry.id in selected] or entries)
reading.ask(entries)


def setting_effects(group: list[Entry]) -> None:
    measured = effects.setting_effects(group, metric)
    text.lead(effects.effects_sentence(measured, metric))
    for caution in effects.confounding(group)[:4]:
        text.warning(caution)
    if len(measured):
        show.table(effects_sheet(measured, metric))
        text.caption(
            "Each effect is the mean over pairs of runs that differ in that setting alone."
        )


def intervals(group: list[Entry]) -> None:
    show.figure("ranking", ranking_plot(table.head(MOST_DRAWN), title=metric.full_title))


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
        f"The mean of the runs in each cell. {board.summary(group, metric)} "
        "Where n differs between cells, so does the mix of the other settings."
    )


def curves(group: list[Entry]) -> None:
    chosen = [entry for entry in shown.entries if entry.id in selected] or group[:5]
    points = board.curves(chosen[: controls.MOST_RUNS], metric)
    show.figure(
        "curves",
        metric_curves(points, title=f"{metric.average} {metric.definition.title}"),
        data=points,
    )
    text.caption("The ticked runs." if selected else "The best runs; tick others to see theirs.")


def other_definitions(group: list[Entry]) -> None:
    headings = {"metric": "Metric", "name": "Its leader", "value": "Value"}
    headings |= {"rank": f"Rank of the {metric.title} leader", "meaning": "Meaning"}
    show.table(titled("definitions", definitions.leaders(group, metric), **headings))


if groups and (metric.k or len(entries) > 1):
    parts = {
        "effects": "Which setting matters",
        "intervals": "Intervals",
        "grid": "Setting by setting",
    }
    parts |= {"curves": "Against k", "definitions": "Other definitions"} if metric.k else {}
    drawers = (setting_effects, intervals, grid, curves, other_definitions)
    dict(zip(parts, drawers, strict=False))[url.views(**parts)](groups[0])
    if len(groups) > 1:
        text.caption("The summaries under the table cover group A.")
