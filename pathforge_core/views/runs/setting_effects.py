"""Which setting matters?"""

from collections.abc import Iterator
from itertools import islice

import pandas as pd

from pathforge_core.comparison.compare import compare
from pathforge_core.comparison.effects import confounding, setting_effects
from pathforge_core.comparison.ranking import partner, setting_values
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.comparison.training import associations, by_parameter
from pathforge_core.figures.heatmaps import setting_heatmap
from pathforge_core.figures.training import parameter_scatter
from pathforge_core.model.text import count
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Chart, Columns, Row, Table, Text, caution
from pathforge_core.views.shared.request import Request

#: An effect can be called the largest only if it rests on this many pairs of runs.
ENOUGH_PAIRS = 4
_MOST_VALUES = 60
_PER_ROW = 4
_MOST_DRAWN = 12


def effects(request: Request) -> Iterator[Block]:
    group, heading = request.groups[0], request.metric.full_heading
    table = setting_effects(group, request.metric)
    table[["value", "against"]] = table[["value", "against"]].map(request.run_set.display_name)
    yield Text(_headline(table, heading), "lead")
    yield from map(caution, confounding(group)[:4])
    if len(table):
        titles = {"setting": "Setting", "value": "Value", "against": "Instead of"}
        titles |= {"effect": f"Change in {heading}", "pairs": "Pairs", "better": "Better in"}
        yield Table(Sheet.of("effects", table, titles))
        yield Text(
            "Each effect is the mean over pairs of runs that differ in that setting alone. A "
            "method that was run with several parameters is paired at its commonest ones."
        )


def _headline(table: pd.DataFrame, heading: str) -> str:
    if table.empty:
        return "No two runs differ in just one setting, so no effect can be measured."
    is_solid = table["pairs"] >= ENOUGH_PAIRS
    largest = table.iloc[0]
    if not is_solid.any():
        effect = f"In {largest['setting']}, {_effect(largest, heading)}."
        return f"Too few pairs to say which setting matters. {effect}"
    top = table[is_solid].iloc[0]
    if table["setting"].nunique() == 1:
        headline = f"Only {top['setting']} can be measured: {_effect(top, heading)}."
    else:
        headline = f"{top['setting']} matters most: {_effect(top, heading)}."
    if is_solid.iloc[0]:
        return headline
    effect = _effect(largest, heading)
    return f"{headline} In {largest['setting']}, {effect}, which is too few to judge."


def _effect(row: pd.Series, heading: str) -> str:
    return (
        f"{row['value']} instead of {row['against']} changes {heading} by {row['effect']:+.3f}, "
        f"over {count(row['pairs'], 'pair')} of runs"
    )


def grid(request: Request) -> Iterator[Block]:
    group, metric = request.groups[0], request.metric
    varying = [name for name, each in setting_values(group).items() if len(each) <= _MOST_VALUES]
    if len(varying) < 2:
        yield caution(
            f"The grid needs two settings that vary, with up to {_MOST_VALUES} values each.", "note"
        )
        return
    rows = request.choices.pick("Rows", "rows", varying)
    columns = request.choices.pick("Columns", "columns", varying, partner(varying, rows.value))
    yield Row([rows, columns])
    others = (name for name in setting_values(group) if name not in (rows.value, columns.value))
    axes = Axes((rows.value,), (columns.value,), tuple(others))
    comparison = compare(group, TableSpec((metric,), axes, aliases=request.run_set.catalog.aliases))
    yield Chart("grid", setting_heatmap(comparison.cells, rows.value, columns.value))
    values = pd.Series([scored.value(metric) for scored in group])
    yield Text(
        f"The mean of the runs in each cell. Over {count(len(values), 'run')}: mean "
        f"{values.mean():.3f}, from {values.min():.3f} to {values.max():.3f}. "
        "Cells that differ in n also differ in their mix of the other settings."
    )


def study_parameters(request: Request) -> Iterator[Block]:
    """Show associations, as trials seldom differ in only one setting and cannot be paired."""
    title, tables = request.metric.title, by_parameter(request.groups[0], request.metric)
    if (strengths := associations(tables)).empty:
        yield Text("Too few trials have a result to say which setting matters.", "lead")
    elif not (top := strengths.iloc[0])["share"]:
        yield Text(f"No parameter is associated with {title} beyond chance.", "lead")
    else:
        yield Text(
            f"{top['setting']} is most strongly associated with {title}: it explains "
            f"{top['share']:.0%} of the variance in rank, over {top['trials']:,} trials.",
            "lead",
        )
    charts = [
        Chart(f"parameter_{number}", parameter_scatter(table, name, title), Sheet(name, table))
        for number, (name, table) in enumerate(islice(tables.items(), _MOST_DRAWN))
    ]
    for start in range(0, len(charts), _PER_ROW):
        yield Columns([[chart] for chart in charts[start : start + _PER_ROW]])
    if len(strengths):
        titles = {"setting": "Setting", "share": "Share explained", "trials": "Trials"}
        yield Table(Sheet.of("associations", strengths, titles))
        yield Text(
            "The share explained is the adjusted R² of the trials' ranks on one parameter at a "
            "time. It misses an optimum inside a range, and does not show causation, because a "
            "sampler chooses parameters together."
        )
