"""The Table page's Subgroups tab: a forest plot of one cell."""

from collections.abc import Iterator

import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.subgroups import subgroup_columns, subgroups_of
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.figures.intervals import forest_plot
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.rule import NONE
from pathforge_core.views.blocks.choices import Picks
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Download,
    Row,
    Text,
    join_names,
    sentences,
)
from pathforge_core.views.shared.cautions import heading_for
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table.caption import EXPLORATORY, events_sentence
from pathforge_core.views.table.layout import subgroup_names, table_sheet

_USUAL_COUNT = 4
_TITLES = {"subgroup": "Subgroup", "patients": "Patients", "events": "Events", "mean": "Value"}
_TITLES |= {**BOUNDS, "remark": "Remark"}


def linked_columns(request: Request) -> tuple[str, ...]:
    """Return the columns that the URL, or else ``dashboard.yaml``, names for subgroups."""
    by = request.run_set.catalog.options.merged(by=request.choices.texts("by")).by
    return tuple(column for column in by if column != NONE)


def forest(request: Request, comparison: Comparison) -> Iterator[Block]:
    grid, choices = comparison.grid, request.choices
    offered = subgroup_columns(grid)
    if not (by := linked_columns(request) or tuple(offered[:_USUAL_COUNT])):
        cause = "These runs have no column that splits their samples into subgroups"
        raise InputError(note("no-subgroups", cause, "Join a clinical sheet with `annotations`."))
    choices.pin("by", by)
    titles = {name: name for name in (*offered, *by) if name != NONE}
    row = choices.pick("Row", "of", grid.rows)
    cells = comparison.cells[comparison.cells["row"] == row.value]
    columns = [name for name in grid.columns if name in set(cells["column"])]
    column = choices.pick("Column", "column", grid.columns, columns[0])
    picks = [pick for pick in (row, column) if len(pick.options) > 1]
    yield Row([Picks("Subgroups by", "by", titles, list(by), accepts_new=True), *picks])
    if column.value not in columns:
        raise InputError(note("no-values", "This row has no value in this column", "Pick another."))
    cells, problems = subgroups_of(comparison, by, (row.value, column.value))
    metrics = comparison.leading_in(column.value), *comparison.metrics
    metric = next(each for each in metrics if each.key in set(cells["metric"]))
    cells = cells[cells["metric"] == metric.key].assign(subgroup=subgroup_names)
    members = grid.cells[row.value, column.value]
    title = heading_for([member.scored for member in members], metric)
    yield Text(_finding(cells, title), "lead")
    yield from problems
    where = "" if column.value == ALL else f" on {column.value}"
    caption = sentences(
        f"{title} of {row.value}{where} by subgroup,",
        "with 95% CIs. The dotted line is the overall value.",
        events_sentence(members),
        EXPLORATORY,
    )
    sheet = Sheet.of("subgroups", cells, _TITLES)
    yield Chart("subgroups", forest_plot(cells, title), sheet, caption=caption)
    yield Text(
        "Numbers are cut at their tertiles. To choose the cuts, type them as in age:50,70. The "
        "download below has the subgroups of every row and column.",
        "hint",
    )
    descriptions = request.descriptions()
    yield Download(
        "table_by_subgroup",
        lambda: table_sheet(comparison, descriptions, subgroups_of(comparison, by).cells),
    )


def _finding(cells: pd.DataFrame, title: str) -> str:
    overall = cells["mean"].iloc[0]
    apart = cells[(cells["high"] < overall) | (cells["low"] > overall)]
    if apart.empty:
        return f"No subgroup's CI excludes the overall {title} of {overall:.3f}."
    names = [f"{each.subgroup} ({each.mean:.3f})" for each in apart.itertuples()]
    return f"The CI excludes the overall {title} of {overall:.3f} in {join_names(names)}."
