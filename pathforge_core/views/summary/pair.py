"""How do rows of the table differ, fold by fold?"""

from collections.abc import Iterator

import pandas as pd

from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.pair import paired
from pathforge_core.figures.folds import fold_values
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, note, warn
from pathforge_core.views import cautions
from pathforge_core.views.request import MOST_SELECTED, Request
from pathforge_core.views.sheet import BOUNDS, Sheet
from pathforge_core.views.summary.asked import Asked
from pathforge_core.views.summary.page import WAITING
from pathforge_core.views.verdict import RELATIONS, SIGNIFICANT
from pathforge_core.views.view import Block, Chart, Layout, Link, Plot, Table, Text, view

_METHOD = (
    "A difference is the mean over pairs of runs on the same samples. Its 95% interval and its p "
    "come from resampling patients, each with one weight in all runs, and p is Holm-corrected over "
    "these lines. Folds share training data, so nothing is tested over folds."
)


def asks_for_rows(request: Request) -> bool:
    return len(request.choices.texts("row")) > 1 and not request.choices.texts("run")


@view
def compare_rows(request: Request) -> Iterator[Block]:
    asked, metric, lineup = Asked(request), request.metric, request.lineup
    if (found := asked.table()) is None:
        yield Text(WAITING, "answer")
        return
    if len(rows := tuple(asked.ticked(found))[:MOST_SELECTED]) < 2:
        yield Link("table", {}, "Back to the table")
        raise InputError(note("A comparison needs two rows", "Tick them in the table."))
    table, folds, unpaired = paired(asked.entries, metric, asked.axes, lineup.catalog.aliases, rows)
    yield Text(_verdict(table, metric, rows[0], found.of(metric)), "answer")
    if unpaired:
        cause = "Runs without a partner on the same samples are left out"
        yield warn(cause, "So these means may differ from the table's.", found=unpaired)
    yield from cautions.thresholds_unused(request)
    if len(table):
        titles = {"row": "Row"} if len(rows) > 2 else {}
        titles |= {"column": "Column"} if found.grid.columns != [ALL] else {}
        titles |= {"n": "Pairs", "baseline": rows[0], "mean": rows[1] if len(rows) == 2 else "Mean"}
        titles |= {"difference": "Difference", **BOUNDS, "p": "p (Holm)"}
        sheet = Sheet.of(
            "rows", table, titles, intervals={"difference": ("low", "high")}, finer=["p"]
        )
        styles = {"baseline": "wide", "mean": "wide", "n": "wide", "row": "name", "column": "name"}
        yield Table(sheet, layout=Layout(styles=styles, plot=Plot("difference", "", guide=0)))
        points = folds.assign(row=folds["column"], column=folds["row"], value=folds["difference"])
        columns, title = (
            list(dict.fromkeys(folds["column"])),
            f"{metric.full_heading} less that of {rows[0]}",
        )
        yield Chart(
            "pairs", fold_values(points, columns, rows[1:], title, zero=True), Sheet("pairs", folds)
        )
        yield Text(f"A point is one pair of runs. {_METHOD} {metric.explanation}")
    yield Link("table", {}, "Back to the table")
    yield Link("compare", {"row": None}, "Compare single runs instead")


def _verdict(table: pd.DataFrame, metric: Metric, baseline: str, cells: pd.DataFrame) -> str:
    if table.empty:
        return "These rows have no runs on the same samples, so they cannot be paired."
    if table["p"].isna().all():
        return f"The differences from {baseline} cannot be tested without each sample's prediction."
    table = table.dropna(subset="p")
    is_ahead = metric.sign * table["difference"] > 0
    by_test = table["p"] < SIGNIFICANT
    are_apart = by_test & ~_tied_in_table(table, baseline, cells)
    sides = are_apart * is_ahead.map({True: 1, False: -1})
    said = []
    for row, own in table.groupby("row", sort=False):
        if len(own) == 1:
            first, where = own.iloc[0], f" on {own['column'].iloc[0]}".removesuffix(f" on {ALL}")
            figures = f"{first['difference']:+.3f} [{first['low']:.3f}, {first['high']:.3f}]"
            relation = RELATIONS[sides[own.index[0]]]
            said.append(f"{row} {relation} {baseline}{where} in {metric.full_heading}: {figures}.")
            continue
        columns = own["column"].groupby(sides[own.index]).agg(list)[::-1]
        clauses = (
            f"{RELATIONS[side]} {'it' if turn else baseline} on "
            + (" and ".join(names) if len(names) < 3 else f"{len(names)} of {len(own)} columns")
            for turn, (side, names) in enumerate(zip(columns.index, columns, strict=True))
        )
        said.append(f"In {metric.full_heading}, {row} {', and '.join(clauses)}.")
    if (by_test != are_apart).any():
        said.append("A p is under 0.05, but the table allows for the best having been picked.")
    return " ".join(said)


def _tied_in_table(table: pd.DataFrame, baseline: str, cells: pd.DataFrame) -> pd.Series:
    """Mark the pairs of a column's best and one of its ties, which are never called apart."""
    marked = cells[cells["tied_with_best"].fillna(False)].set_index(["row", "column"])["best"]
    pairs = (
        [marked.get((name, column)) for name in (baseline, row)]
        for row, column in zip(table["row"], table["column"], strict=True)
    )
    return pd.Series([None not in pair and any(pair) for pair in pairs], table.index)
