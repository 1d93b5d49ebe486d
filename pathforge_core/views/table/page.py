"""Which method is best, over folds and cohorts?"""

from collections.abc import Iterator
from dataclasses import replace

from pathforge_core.comparison.compare import Comparison, compare
from pathforge_core.comparison.ranking import NOT_SET, setting_values
from pathforge_core.comparison.summary.arrangement import ALL, Place
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.confidence.cut_offs import AtCutOff
from pathforge_core.figures.scale import Scale
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import NONE
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.tasks.classification.metrics.auroc import AUROC
from pathforge_core.tasks.classification.metrics.two_by_two import OPERATING_POINT_METRICS
from pathforge_core.views.blocks.choices import Changes, to_page
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Link,
    Row,
    Tab,
    Table,
    TableStyle,
    Tabs,
    Text,
    join_names,
    sentences,
    view,
)
from pathforge_core.views.shared import cautions, methods, readings
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table import retrieval, subgroups, two_by_two
from pathforge_core.views.table.caption import averaged_over
from pathforge_core.views.table.charts import TableCharts
from pathforge_core.views.table.layout import column_key, table_sheet
from pathforge_core.views.table.records import problems_of
from pathforge_core.views.table.request import TableRequest

WAITING = "The table will appear when all runs have been read."
_MOST_SHOWN = 200
_MOST_NAMED = 3


@view
def table(request: Request) -> Iterator[Block]:
    table_request = TableRequest(request)
    try:
        comparison = table_request.table()
    except InputError:
        yield Text("These runs cannot be arranged in a table yet.", "answer")
        yield from readings.ask_about_unclear(table_request.scored_runs)
        yield Row(table_request.option_picks)
        yield from _axes(table_request, None)
        raise
    if comparison is None:
        yield Text(WAITING, "answer")
        return
    yield Text(table_headline(comparison), "answer")
    yield from (*request.run_set.catalog.files.table_problems, *problems_of(comparison))
    yield from cautions.thresholds_unused(request)
    yield Tabs.of(request.choices, tabs_of(table_request, comparison), *table_request.option_picks)
    yield Text(
        methods.intervals(request.task) if comparison.cells["low"].notna().any() else "", "method"
    )
    yield from _axes(table_request, comparison)


def tabs_of(table_request: TableRequest, comparison: Comparison) -> dict[str, Tab]:
    """Offer the tabs that have something to show."""
    request, grid = table_request.request, comparison.grid
    charts = TableCharts(request.choices, comparison)
    runs = [member.scored for member in grid.members() if member.scored.lists_samples]
    has_subgroups = bool(subgroups.linked_columns(request))
    tabs = {
        "table": Tab("Table", lambda: _cells(table_request, comparison), is_reported=True),
        "heatmap": Tab("Heatmap", charts.heatmap),
        "ranks": Tab("Ranks", charts.ranks, is_reported=True),
        "roc": Tab("ROC", lambda: _roc(request, comparison)),
        "labels": Tab("By label", lambda: retrieval.by_label(request.choices, comparison), True),
        "curves": Tab(
            "By number of hits", lambda: retrieval.against_k(request.choices, comparison), True
        ),
        "subgroups": Tab("Subgroups", lambda: subgroups.forest(request, comparison), has_subgroups),
        "counts": Tab("Counts", lambda: two_by_two.counts(comparison), is_reported=True),
        "folds": Tab("Folds", charts.folds, is_reported=True),
    }
    applies = {
        "heatmap": min(len(grid.rows), len(grid.columns)) > 1,
        "ranks": len(comparison.ranked_columns()) > 1,
        "roc": any("roc" in each.task.tabs and each.value(AUROC) >= 0 for each in runs),
        **dict.fromkeys(
            ("labels", "curves"), request.task.has_k and comparison.cells["recomputed"].all()
        ),
        "subgroups": bool(runs),
        "counts": bool(runs)
        and any(metric in OPERATING_POINT_METRICS for metric in comparison.metrics),
        "folds": bool(averaged_over(comparison)),
    }
    return {name: tab for name, tab in tabs.items() if applies.get(name, True)}


def _cells(table_request: TableRequest, comparison: Comparison) -> Iterator[Block]:
    request = table_request.request
    sheet, ticked = (
        table_sheet(comparison, request.descriptions()),
        table_request.ticked(comparison),
    )
    yield _table(request, comparison, sheet, ticked)
    if len(ticked) > 1:
        yield Link("compare", {"run": None}, "Compare the ticked rows, fold by fold")
    else:
        yield Text("Tick two rows to compare them. Click a value to see its runs.", "hint")
    yield Text(sheet.usual_caption)


def table_headline(comparison: Comparison) -> str:
    grid, over = comparison.grid, averaged_over(comparison)
    cells, ranked = comparison.of(*comparison.leading), comparison.ranked_columns()
    heading = join_names([each.full_heading for each in comparison.leading])
    first = cells[cells["row"] == grid.rows[0]]
    if len(grid.rows) == 1 or not ranked:
        size = f"{count(len(grid.rows), 'row')} and {count(len(grid.columns), 'column')}"
        why = (
            "The rows are not ranked, as no column can compare them all."
            if len(grid.rows) > 1
            else ""
        )
        if over:
            size += f", over {over}"
        return sentences(f"The table has {heading} in {size}.", why)
    rank = first["mean_rank"].iloc[0]
    leaders = list(dict.fromkeys(cells.loc[cells["mean_rank"] == rank, "row"]))
    who = f"{leaders[0]} leads" if len(leaders) == 1 else f"{len(leaders)} rows share the lead"
    leading = first[first["column"].isin(ranked)]
    if len(ranked) == 1:
        where = f" on {ranked[0]}" if ranked[0] != ALL else ""
        (metric,) = set(comparison.metrics_of(ranked[0])) & set(comparison.leading)
        headline = f"{who}{where} with {metric.full_heading} of {leading['mean'].iloc[0]:.3f}"
        headline += f" over {over}." if over else "."
    else:
        where = f" ({join_names(ranked)})" if len(ranked) <= _MOST_NAMED else ""
        headline = f"{who} with a mean rank of {rank:.1f}"
        headline += f" over {len(ranked)} columns of {heading}{where}."
    if len(leaders) > 1 or leading["tied_with_best"].isna().all():
        return headline
    ties = cells[cells["tied_with_best"].fillna(False)].groupby("column")["row"].agg(list)
    clear = sum(ties.get(column) == leaders for column in ranked)
    if len(ranked) > 1:
        if not clear:
            return f"{headline} In no column is it significantly better than every other row."
        return f"{headline} It is significantly better than every other row in {clear} of them."
    if clear:
        return f"{headline} It is significantly better than every other row."
    tied, others = len(ties[ranked[0]]) - 1, count(len(grid.rows) - 1, "other")
    if tied == len(grid.rows) - 1:
        return f"{headline} No other is significantly different from it."
    return f"{headline} Of the {others}, {tied:,} {methods.not_different(tied)}."


def _table(request: Request, comparison: Comparison, sheet: Sheet, ticked: dict[str, str]) -> Table:
    grid = comparison.grid
    columns, scales = {}, dict[str, Scale | None](dict.fromkeys(sheet.intervals))
    for metric in comparison.metrics:
        scale = Scale.from_zero(comparison.of(metric)[["mean", "low", "high"]].to_numpy().ravel())
        for column in grid.columns:
            key = column_key(column, metric)
            columns[key], scales[key] = column, scale

    def clicked(row: int, key: str) -> Changes | None:
        place = grid.rows[row], columns.get(key, "")
        return to_page("", cell_link(request, comparison, place)) if place in grid.cells else None

    row_ids = [ticked.get(row) or grid.of_row(row)[0].scored.id for row in grid.rows]
    style = TableStyle(
        styles={"row": "name stub"}, ticked=list(ticked.values()), row_ids=row_ids, bars=scales
    )
    return Table(sheet, _MOST_SHOWN, style=style, key="summary", on_bar_click=clicked)


def cell_link(request: Request, comparison: Comparison, place: Place) -> Changes:
    """Return the changes that narrow the other pages to one cell's runs."""
    members, axes = comparison.grid.cells[place], comparison.grid.axes
    varying = _varying_settings(comparison)
    settings = [name for name in (*axes.rows, *axes.columns) if name in varying]
    first = members[0]
    kept = (pair for pair in request.filters[1] if pair[0] not in settings)
    pairs = (*kept, *((name, first.settings.get(name, NOT_SET)) for name in settings))
    changes: Changes = {"where": list(map(":".join, pairs)), "run": None}
    # Where the cohort is a column of the file, the cell is a subgroup of its runs.
    if shared := set.intersection(*(set(member.scored.scope.slices) for member in members)):
        changes = {**changes, "slice": sorted(map(":".join, shared))}
    if isinstance(first.scored, AtCutOff):
        point, fit_on = comparison.spec.options.operating_point, comparison.spec.options.fit_on
        at_cut_off = {"operating_point": point, "fit_on": fit_on or NONE, "thresholds": None}
        changes = {**changes, **at_cut_off}
    if first.scored.task is not request.task:
        changes = {**changes, "task": first.scored.task.name, "metric": None, "show": None}
    return {**changes, "experiment": first.scored.run.experiment}


@cached
def _varying_settings(comparison: Comparison) -> list[str]:
    return list(setting_values([member.scored for member in comparison.grid.members()]))


def axis_row(table_request: TableRequest, comparison: Comparison | None) -> Row:
    """Offer the axes. Unless the URL sets them, show the inferred ones."""
    chosen = comparison.grid.axes if comparison else Axes()
    picks = zip(table_request.axis_picks, chosen, strict=True)
    return Row([replace(each, placeholder=", ".join(names) or "None") for each, names in picks])


def _axes(table_request: TableRequest, comparison: Comparison | None) -> Iterator[Block]:
    yield axis_row(table_request, comparison)
    if any(run.is_named_by_path for run in table_request.request.run_set.runs):
        yield Link("files", {}, "See or change how the files and their paths are read")


def _roc(request: Request, comparison: Comparison) -> Iterator[Block]:
    spec = comparison.spec._replace(metrics=tuple(dict.fromkeys((*comparison.spec.metrics, AUROC))))
    if (with_auroc := request.run_set.executor.one(compare, comparison.runs, spec)) is None:
        yield Text(WAITING)
    else:
        yield from TableCharts(request.choices, with_auroc).roc()
