"""Which run is best?"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd

from pathforge_core.comparison.groups import by_id, group_letter
from pathforge_core.comparison.ranking import curves, leaderboard, leaders
from pathforge_core.comparison.standings import ESTIMATES, Standings, are_only_saved, standings
from pathforge_core.confidence.cut_offs import is_by_design
from pathforge_core.figures.intervals import ranking_plot
from pathforge_core.figures.runs import metric_curves
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.settings import COHORT
from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Link,
    Tab,
    Table,
    Tabs,
    Text,
    caution,
    sentences,
    view,
)
from pathforge_core.views.runs import setting_effects
from pathforge_core.views.runs.overview import overview
from pathforge_core.views.runs.tied_scores import about_the_leader, tied_scores
from pathforge_core.views.shared import cautions, methods, readings
from pathforge_core.views.shared.ranking_table import legend, ranking_table
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table.page import table_headline
from pathforge_core.views.table.request import TableRequest

_MOST_DRAWN = 30
_SCORING = "The runs are still being scored."
_PLOT = (
    "Lines are 95% confidence intervals (CIs). A filled point is the best run, or is not "
    "significantly different from it."
)


@view
def runs(request: Request) -> Iterator[Block]:
    metric, scored_runs, groups = request.metric, request.filtered_runs, request.groups
    others = request.others
    result, board = ranking_estimates(request), leaderboard(scored_runs, metric, others)
    estimates = result.table if result else board[["run"]]
    board = board.merge(estimates.reindex(columns=["run", *ESTIMATES[1:]]), "left", "run")
    board = board.astype({"tied_with_best": "boolean"})
    are_saved = request.is_complete and are_only_saved(scored_runs)
    titles = methods.group_titles(groups, metric) if len(groups) > 1 else []
    repeats = methods.repeats_notice(scored_runs)
    has_cohorts = len({scored.run.settings.get(COHORT) for scored in scored_runs} - {None}) > 1
    overall = _best_in_table(request) if repeats or has_cohorts else ""
    headline = overall or (not repeats and _headline(request, titles, board))
    yield Text(sentences(headline, repeats), "answer")
    yield from _cautions(request)
    if repeats or overall:
        to_table = {"tasks": "one", "show": None} if overall else {"where": None}
        yield Link("table", to_table, "See the table")
    elif groups and request.is_complete:
        yield from overview(request)
    board = board.assign(group=_titled(board["group"], titles))
    ranking = ranking_table(request, board.drop(columns=ESTIMATES[1:] if are_saved else []), others)
    shown: list[Block] = [ranking, Text("Tick runs to see them on the other pages.", "hint")]
    tabs = {
        "ranking": Tab("Ranking", shown.copy),
        "effects": Tab("Settings", partial(setting_effects.effects, request), True),
        "intervals": Tab("As a figure", partial(_intervals, board, metric)),
        "grid": Tab("Grid of settings", partial(setting_effects.grid, request)),
    }
    optional = {
        "curves": Tab("By number of hits", partial(_curves, request)),
        "definitions": Tab("Other definitions", partial(_definitions, request)),
        "ties": Tab("Tied scores", partial(tied_scores, request)),
    }
    tabs |= {name: tab for name, tab in optional.items() if name in request.task.tabs}
    if groups and request.is_complete and (len(scored_runs) > 1 or tabs.keys() & optional.keys()):
        yield (switched := Tabs.of(request.choices, tabs))
        is_summary = titles and switched.switch.value != "ranking"
        yield Text(f"This covers the first group: {titles[0]}." if is_summary else "")
    else:
        yield from shown
    yield Text(sentences(*request.descriptions()))
    yield Text(cautions.explain_metrics(scored_runs, metric, *others), "detail")
    yield Text(
        sentences(
            _PLOT if board["tied_with_best"].notna().any() else "",
            *([methods.NO_INTERVALS] if are_saved else _bootstrap_notes(request, result)),
        ),
        "detail",
    )
    yield Text(f"{count(len(board), 'run')} in all. {legend(board)}", "detail")
    yield Text(methods.intervals(request.task) if board["low"].notna().any() else "", "method")
    yield from readings.ask_about_unclear(scored_runs)
    yield from readings.describe_columns(
        [scored for scored in scored_runs if scored.id in request.ticked] or scored_runs
    )


def ranking_estimates(request: Request) -> Standings | None:
    """Return the ranking's CIs and ties, or None while they are being computed."""
    if not request.is_complete:
        return None
    return request.run_set.executor.one(standings, tuple(request.filtered_runs), request.metric)


def curves_chart(request: Request, points: pd.DataFrame) -> Chart:
    title = f"{request.metric.average} {request.metric.title}"
    figure = metric_curves(points, title=title, colors=request.colors)
    return Chart("curves", figure, Sheet("curves", points))


def _headline(request: Request, titles: Sequence[str], board: pd.DataFrame) -> str:
    groups, metric = request.groups, request.metric
    if not groups:
        return f"No run here has a value of {metric.heading}." if request.is_complete else _SCORING
    best, marks = groups[0][0], board["tied_with_best"].head(len(groups[0]))
    value = f"{cautions.heading_for([best], metric)} of {best.value(metric):.3f}"
    where = f" in its group ({titles[0]})" if titles else ""
    if not request.is_complete:
        return f"{_SCORING} So far, {best.name} leads with {value}{where}."
    if is_by_design(best, metric):
        return (
            f"{metric.title} picks no winner{where}, as the cut-offs were fitted to it on these "
            "samples. Choose another metric or cohort."
        )
    if len(marks) == 1:
        return f"{best.name} has {value}. There is no other run{where} to compare it with."
    headline = f"{best.name} leads with {value}"
    if marks.isna().any():
        return f"{headline}{where}."
    if marks.all():
        return f"{headline}. No other run{where} is significantly different from it."
    if others := int(marks.sum()) - 1:
        rivals = count(len(marks) - 1, "other run")
        return f"{headline}. Of the {rivals}{where}, {others:,} {methods.not_different(others)}."
    return f"{headline}. It is significantly better than every other run{where}."


def _best_in_table(request: Request) -> str:
    """Name the table's best row, since one fold or cohort does not speak for the others."""
    # The table's own parameters are read from a copy, so that they stay out of this page's link.
    choices = Choices({**request.choices.given, "tasks": ["one"], "show": []})
    with suppress(InputError):  # The table says what is wrong.
        table = TableRequest(
            replace(request, choices=choices, follows_operating_point=False)
        ).table()
        return table_headline(table) if table and len(table.grid.rows) > 1 else ""
    return ""


def _titled(letters: pd.Series, titles: Sequence[str]) -> pd.Series:
    named = {group_letter(at): title for at, title in enumerate(titles)}
    return letters.map(named | {"": "no value"}) if titles else letters


def _cautions(request: Request) -> Iterator[Problem]:
    metric, scored_runs, groups = request.metric, request.filtered_runs, request.groups
    yield from methods.about_groups(groups, metric)
    yield from cautions.list_lengths(scored_runs, metric)
    if groups and metric.family and request.is_complete:
        table = leaders(groups[0], metric)
        if rivals := [
            f"by {row.metric.heading}, {row.name} leads and this leader ranks number {row.rank}"
            for row in table[(table["family"] == metric.family) & (table["rank"] > 1)].itertuples()
        ]:
            yield caution(f"The definition changes the leader: {'; '.join(rivals)}.")
    yield from about_the_leader(request)
    clear = readings.without_unclear(scored_runs)
    yield from cautions.about_values(clear, metric)
    if unclear := len(scored_runs) - len(clear):
        yield caution(f"{count(unclear, 'file')} could not be read: see below the table.")
    yield from cautions.thresholds_unused(request)


def _bootstrap_notes(request: Request, result: Standings | None) -> Sequence[object]:
    """Say how the first group's intervals were made."""
    if not (result and result.groups):
        return []
    try:
        return methods.bootstrap_notes(by_id(result.groups[0]), request.metric)
    except InputError as error:
        return [f"There are no CIs. {error.problem.finding}"]


def _intervals(board: pd.DataFrame, metric: Metric) -> Iterator[Block]:
    yield Chart("ranking", ranking_plot(board.head(_MOST_DRAWN), title=metric.full_heading))


def _curves(request: Request) -> Iterator[Block]:
    ticked = request.ticked_runs
    yield curves_chart(request, curves(ticked or request.groups[0][:5], request.metric))
    yield Text(
        "The ticked runs." if ticked else "The best runs; tick others to see theirs.", "hint"
    )


def _winners(request: Request, table: pd.DataFrame) -> str:
    """Say whether the best run changes between definitions of the same family of metrics."""
    changes = []
    for _, family in table.groupby("family"):
        if not set.intersection(*family["leaders"]):
            led = family.groupby("name", sort=False)["metric"]
            clauses = (
                f"{name} by {' and '.join(m.heading for m in metrics)}" for name, metrics in led
            )
            changes.append("; ".join(clauses))
    related = sum(bool(each.family) for each in request.task.metrics.values())
    return sentences(
        *(f"The winner changes with the definition: {change}." for change in changes),
        not changes and "No metric's winner changes with its definition.",
        len(table) < related and "A definition that some run has no value for is left out.",
    )


def _definitions(request: Request) -> Iterator[Block]:
    table = leaders(request.groups[0], request.metric)
    yield Text(_winners(request, table), "lead")
    table["meaning"] = [each.meaning.format(k=each.k) for each in table["metric"]]
    table["metric"] = [each.heading for each in table["metric"]]
    titles = {"metric": "Metric", "name": "Its leader", "value": "Value"}
    titles |= {"rank": f"Rank of the {request.metric.heading} leader", "meaning": "Meaning"}
    yield Table(Sheet.of("definitions", table, titles, headings={"name": "Best run"}))
