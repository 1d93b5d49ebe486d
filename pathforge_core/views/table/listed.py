"""The table as a command, the Python API and a download have it."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.comparison.summary.table import SummaryTable, summary_table
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import Run
from pathforge_core.model.settings import COHORTS
from pathforge_core.runtime.prefetch import MANY_FILES, prefetch
from pathforge_core.views.blocks.publication_table import Figure, PublicationTable
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet
from pathforge_core.views.blocks.view import Records, Table, View
from pathforge_core.views.shared import cautions
from pathforge_core.views.table.caption import APART, FEWER, caption
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun

MEAN_RANK = "Mean rank"


def listed(run_set: RunSet, metrics: Sequence[Metric], asked: Axes) -> View:
    """Wait for all runs. Raise ``InputError`` if there is no table."""

    def table_of(runs: Sequence[Run]) -> SummaryTable:
        scored_runs = matching(run_set, list(map(run_set.scored, runs)))
        return summary_table(scored_runs, tuple(metrics), asked, run_set.catalog.aliases)

    cohorts: dict[Hashable, list[Run]] = {}
    for run in run_set.runs:
        cohorts.setdefault(tuple(map(run.settings.get, COHORTS)), []).append(run)
    if len(run_set.runs) >= MANY_FILES and run_set.names:
        prefetch([partial(table_of, runs) for runs in cohorts.values()])
    found = table_of(run_set.runs)
    whole = sheet(found, run_set.descriptions())
    assert whole.paper
    records = found.cells.assign(caption=whole.paper.usual_caption)
    return View([*doubts(found), Records(records), Table(whole)])


def matching(run_set: RunSet, scored_runs: Sequence[ScoredRun]) -> ScoredRuns:
    """Leave out the runs that are copies, or that a given pattern does not match."""
    layout = run_set.catalog.layout
    kept = tuple(scored for scored in scored_runs if scored.id not in layout.left_out)
    if scored_runs and not kept:
        raise InputError(layout.problems[0])
    return kept


def doubts(found: SummaryTable) -> Iterator[Problem]:
    yield from found.problems
    members = found.grid.members()
    scored_runs = list(
        {e.id: e for e in (*(each.scored for each in members), *found.unreadable)}.values()
    )
    yield from cautions.about_values(scored_runs, found.metrics[0])
    yield from cautions.list_lengths(scored_runs, found.metrics[0])


def sheet(found: SummaryTable, descriptions: Sequence[str]) -> Sheet:
    paper = paper_of(found, descriptions)
    titles = {"row": "Row", "column": "Column", "metric": "Metric", "n": "Runs"}
    titles |= {"samples": "Samples", "mean": "Mean", "sd": "SD", **BOUNDS, "best": "Best"}
    titles |= {"tied_with_best": "Tied with best", "mean_rank": MEAN_RANK}
    titles |= {"fewer_runs": "Fewer runs", "compared": "Compared", "caption": "Caption"}
    frame = found.cells.assign(caption=[paper.usual_caption, *[""] * (len(found.cells) - 1)])
    name = "_".join(("table", *(metric.key for metric in found.metrics)))
    return Sheet.of(name, frame, titles, paper=paper)


def paper_of(found: SummaryTable, descriptions: Sequence[str]) -> PublicationTable:
    grid, metrics = found.grid, found.metrics
    cells = {(c["row"], c["column"], c["metric"]): c for c in found.cells.to_dict("records")}
    ranks = {(row, metric): cell["mean_rank"] for (row, _, metric), cell in cells.items()}
    has_ranks = len(grid.columns) > 1 and found.cells["mean_rank"].notna().any()
    heads = [
        (metric.full_heading, "")
        if column == ALL
        else (column, metric.full_heading * (len(metrics) > 1))
        for column in (*grid.columns, *[MEAN_RANK] * bool(has_ranks))
        for metric in metrics
    ]

    def figures(row: str) -> list[Figure]:
        own = [_figure(cells.get((row, at, m.key))) for at in grid.columns for m in metrics]
        last = [Figure(ranks.get((row, m.key), float("nan")), decimals=1) for m in metrics]
        return own + last * bool(has_ranks)

    stub = (
        " · ".join(name.rpartition(".")[2] for name in grid.axes.rows)
        .replace("_", " ")
        .capitalize()
    )
    lines = [(row, figures(row)) for row in grid.rows]
    return PublicationTable(stub or "Run", heads, lines, partial(caption, found, descriptions))


def _figure(cell: dict[Any, Any] | None) -> Figure:
    if cell is None:
        return Figure()
    signs = FEWER * cell["fewer_runs"] + APART * (not cell["compared"])
    figure = Figure(cell["mean"], cell["sd"], cell["low"], cell["high"], signs=signs)
    if cell["best"] or cell["tied_with_best"] is True:
        return figure._replace(emphasis="best" if cell["best"] else "tied")
    return figure
