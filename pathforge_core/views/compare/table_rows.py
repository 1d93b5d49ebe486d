"""How do rows of the table differ, fold by fold?"""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.pairs import paired
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.figures.folds import fold_values
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, note, warn
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Link,
    Plot,
    Table,
    TableStyle,
    Text,
    sentences,
    view,
)
from pathforge_core.views.compare.significance import (
    RELATIONS,
    after_correction,
    allowing_for_selection,
    difference_text,
    significant_sides,
    tied_with_baseline,
)
from pathforge_core.views.shared import cautions, methods
from pathforge_core.views.shared.methods import repeats_notice
from pathforge_core.views.shared.request import MOST_SELECTED, Request
from pathforge_core.views.table.page import WAITING
from pathforge_core.views.table.request import TableRequest

_METHOD = (
    "A difference is the mean over pairs of runs on the same samples. Its 95% CI and p-value are "
    "from a bootstrap of patients that all runs share, and p-values are Holm-corrected over the "
    "rows of this table. Folds share training data, so they are not treated as independent."
)


def asks_for_rows(request: Request) -> bool:
    """Unless the URL is about single runs, folds are compared as the table's rows.

    The best two of many folds would only be the luckiest, and could differ as their models do not.
    """
    given = request.choices.texts
    if given("run") or len(given("row")) > 1:
        return not given("run")
    if any(map(given, ("baseline", "thresholds", "view"))) or not repeats_notice(
        request.filtered_runs
    ):
        return False
    with suppress(InputError):
        table = TableRequest(request).table()
        return table is None or len(_best_rows(table, request.metric)) > 1
    return False


def _best_rows(table: Comparison, metric: Metric) -> tuple[str, ...]:
    cells = table.of(metric)
    return tuple(cells.loc[cells["compared"] & cells["recomputed"], "row"].unique()[:2])


@view
def compare_rows(request: Request) -> Iterator[Block]:
    table_request, metric = TableRequest(request), request.metric
    if (summary := table_request.table()) is None:
        yield Text(WAITING, "answer")
        return
    rows = tuple(table_request.ticked(summary))[:MOST_SELECTED]
    if len(request.choices.texts("row")) < 2:
        rows = tuple(dict.fromkeys([*rows, *_best_rows(summary, metric)]))[:2]
    if len(rows) < 2:
        yield Link("table", {}, "Back to the table")
        raise InputError(
            note("needs-two", "A comparison needs two rows", "Tick them in the table.")
        )
    table, folds, unpaired, unlike = paired(summary, metric, rows)
    yield Text(_headline(table, metric, rows[0], summary.of(metric)), "answer")
    if unpaired:
        cause = "Runs without a partner on the same samples are left out"
        cells = map(" on ".join, unpaired)
        yield warn(
            "unpaired-runs",
            cause,
            "These means may therefore differ from the table's.",
            found=cells,
        )
    yield from methods.pairing_warnings(unlike)
    yield from cautions.thresholds_unused(request)
    if len(table):
        titles = {"row": "Row"} if len(rows) > 2 else {}
        titles |= {"column": "Column"} if summary.grid.columns != [ALL] else {}
        titles |= {"n": "Pairs", "baseline": rows[0], "mean": rows[1] if len(rows) == 2 else "Mean"}
        titles |= {"difference": "Difference", **BOUNDS, "p": "p (Holm)"}
        sheet = Sheet.of(
            "rows", table, titles, intervals={"difference": ("low", "high")}, p_values=["p"]
        )
        styles = {"baseline": "wide", "mean": "wide", "n": "wide", "row": "name", "column": "name"}
        yield Table(sheet, style=TableStyle(styles=styles, plot=Plot("difference", "", guide=0)))
        points = folds.assign(row=folds["column"], column=folds["row"], value=folds["difference"])
        columns = list(dict.fromkeys(folds["column"]))
        title = f"Difference in {metric.full_heading} from {rows[0]}"
        yield Chart(
            "pairs", fold_values(points, columns, rows[1:], title, zero=True), Sheet("pairs", folds)
        )
        yield Text(f"Each point is one pair of runs. {_METHOD} {metric.explanation}")
    yield Link("table", {}, "Back to the table")
    yield Link(
        "compare", {"row": None, "run": request.selection.values}, "Compare single runs instead"
    )


def _headline(table: pd.DataFrame, metric: Metric, baseline: str, cells: pd.DataFrame) -> str:
    if table.empty:
        return "These rows have no runs on the same samples, so they cannot be paired."
    if table["p"].isna().all():
        return (
            f"The differences from {baseline} cannot be tested without each sample's prediction, "
            f"for at least {metric.fewest_units} patients."
        )
    table = table.dropna(subset="p")
    sides = significant_sides(table, metric)
    is_tied = _tied_by_selection(table[sides != 0], baseline, cells).reindex(
        table.index, fill_value=False
    )
    sides = sides.mask(is_tied, 0)
    findings = []
    for row, lines in table.groupby("row", sort=False):
        if len(lines) == 1:
            first, where = (
                lines.iloc[0],
                f" on {lines['column'].iloc[0]}".removesuffix(f" on {ALL}"),
            )
            result = difference_text(first["difference"], first["low"], first["high"])
            relation = RELATIONS[sides[lines.index[0]]]
            findings.append(
                f"{row} {relation} {baseline}{where} in {metric.full_heading}: {result}."
            )
            continue
        columns = lines["column"].groupby(sides[lines.index]).agg(list)[::-1]
        clauses = (
            f"{RELATIONS[side]} {'it' if number else baseline} on "
            + (" and ".join(names) if len(names) < 3 else f"{len(names)} of {len(lines)} columns")
            for number, (side, names) in enumerate(zip(columns.index, columns, strict=True))
        )
        findings.append(f"In {metric.full_heading}, {row} {', and '.join(clauses)}.")
    if is_tied.any():
        return sentences(*findings, allowing_for_selection(f"{cells['row'].nunique():,} rows"))
    return sentences(*findings, after_correction(table["low"], table["high"], table["p"]))


def _tied_by_selection(separated: pd.DataFrame, baseline: str, cells: pd.DataFrame) -> pd.Series:
    """Mark the differences that the table calls ties, as it allows for selecting its best row."""
    marks = pd.Series(False, separated.index)
    for column, lines in separated.groupby("column", sort=False):
        compared = cells[(cells["column"] == column) & cells["compared"]].set_index("row")
        tied = set(compared.index[compared["tied_with_best"].fillna(False)])
        for best in compared.index[compared["best"]]:
            rows = tied_with_baseline(baseline, best, set(lines["row"]), tied)
            marks[lines.index[lines["row"].isin(rows)]] = True
    return marks
