"""The table's figures: each cell's mean, SD, interval and marks, and each row's mean rank."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import SAME_VARIANT, other_variant
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.summary.arrangement import ALL, Arrangement, Place
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.comparison.summary.cells import ComparableCells, Estimates, comparable_cells
from pathforge_core.comparison.summary.exclusions import Exclusion, cell_exclusion, column_exclusion
from pathforge_core.comparison.summary.failures import no_values
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.task import Task
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.workspace.naming import Aliases
from pathforge_core.workspace.scored_run import ScoredRun

_FIGURES = ["runs", "n", "samples", "mean", "sd", "low", "high", "best", "tied_with_best"]
_TYPES = {
    "samples": "Int64",
    "low": float,
    "high": float,
    "best": bool,
    "tied_with_best": "boolean",
}


class ColumnSize(NamedTuple):
    """What a column's compared cells were scored on."""

    samples: int
    #: What those are, such as slides.
    noun: str
    #: How many patients, cases or single samples they belong to.
    units: Mapping[str, int]
    #: How transforms made them, as in ``Granularity``.
    derivation: tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False)
class SummaryTable:
    grid: Arrangement
    metrics: tuple[Metric, ...]
    #: The first metric of each task. Their cells share one mean rank, which orders the rows.
    leading: tuple[Metric, ...]
    #: One row a cell and metric. Columns: row, column, metric, ``_FIGURES``, mean_rank, and the
    #: flags fewer_runs and compared, level, and the flag recomputed.
    cells: pd.DataFrame
    #: One row a run and metric. Columns: row, column, metric, repeat, run, value.
    values: pd.DataFrame
    sizes: dict[str, ColumnSize]
    #: Why cells are not compared, in a few words for each reason.
    exclusions: list[str]
    problems: list[Problem]
    #: The runs that could not be read or scored, which may have no place in the table.
    unreadable: list[ScoredRun]

    @property
    def nbytes(self) -> int:
        return 600 * len(self.values)

    def of(self, *metrics: Metric) -> pd.DataFrame:
        return _cells_of(self.cells, metrics)

    def metrics_of(self, column: str) -> list[Metric]:
        """Return the metrics that a column shows, which are those of its task."""
        shown = set(self.cells.loc[self.cells["column"] == column, "metric"])
        return [each for each in self.metrics if len(self.leading) == 1 or each.key in shown]

    def ranked_columns(self) -> list[str]:
        return list(_ranked_cells(self.of(*self.leading))["column"].unique())


@dataclass(slots=True)
class _TableContents:
    cells: list[dict[str, Any]] = field(default_factory=list)
    values: list[tuple[str, str, str, str, str, float]] = field(default_factory=list)
    sizes: dict[str, ColumnSize] = field(default_factory=dict)
    exclusions: dict[str, None] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


@cached
def summary_table(
    scored_runs: ScoredRuns, metrics: tuple[Metric, ...], axes: Axes, aliases: Aliases
) -> SummaryTable:
    """Raise ``InputError`` if the axes do not fit the runs, or no run has a value."""
    firsts = _first_metrics(scored_runs, metrics)
    with_value = [each for each in scored_runs if not math.isnan(each.value(firsts[each.task]))]
    known, valued_tasks = {e.run.experiment for e in with_value}, {e.task for e in with_value}
    if not known:
        raise no_values(scored_runs, metrics[0])
    # Another experiment may well be about something else.
    scored_runs = tuple(scored for scored in scored_runs if scored.run.experiment in known)
    # Where summaries stand in for predictions that cannot be scored, those would only add axes.
    are_saved = not any(scored.summary.is_recomputed for scored in scored_runs)
    placed = [
        each
        for each in scored_runs
        if each.task in valued_tasks
        if not (are_saved and each.run.is_named_by_path and each.run.lists_samples)
    ]
    grid, contents = Arrangement.of(placed, axes, dict(aliases)), _TableContents()
    for metric in metrics:
        for column in grid.columns:
            _add_column(contents, grid, column, metric)
        contents.problems += _without_value(grid, metric)
    if not contents.cells:
        raise no_values([member.scored for member in grid.members()], metrics[0])
    cells = pd.DataFrame(contents.cells).astype(_TYPES)
    present = tuple(metric for metric in metrics if metric.key in set(cells["metric"]))
    cells.insert(len(_FIGURES) + 3, "mean_rank", np.nan)
    leading = tuple(metric for metric in present if metric in firsts.values()) or present[:1]
    for together in (leading, *((metric,) for metric in present if metric not in leading)):
        subset = _cells_of(cells, together)
        cells.loc[subset.index, "mean_rank"] = subset["row"].map(_mean_ranks(subset, together))
    ranks = cells.groupby("row")["mean_rank"].first(skipna=False).fillna(math.inf)
    # The cells are in the order of the metrics, which keeps each task's columns together.
    shown = list(cells["column"].unique())
    grid = replace(
        grid,
        rows=sorted((row for row in grid.rows if row in ranks), key=ranks.__getitem__),
        columns=shown if len(leading) > 1 else [name for name in grid.columns if name in shown],
    )
    place = {name: at for at, name in enumerate(grid.rows)}
    cells = cells.sort_values("row", key=lambda rows: rows.map(place), kind="stable")
    values = pd.DataFrame(
        contents.values, columns=["row", "column", "metric", "repeat", "run", "value"]
    )
    problems = [*grid.problems, *contents.problems, *_fewer_runs_warning(cells)]
    return SummaryTable(
        grid,
        present,
        leading,
        cells.reset_index(drop=True),
        values,
        contents.sizes,
        list(contents.exclusions),
        list(dict.fromkeys(problems)),
        [e for e in scored_runs if e.summary.status == "unreadable" or e.task not in valued_tasks],
    )


def _first_metrics(scored_runs: ScoredRuns, metrics: Sequence[Metric]) -> dict[Task, Metric]:
    return {
        task: next((metric for metric in metrics if metric.name in task.metrics), metrics[0])
        for task in {scored.task for scored in scored_runs}
    }


def _cells_of(cells: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    return cells[cells["metric"].isin([metric.key for metric in metrics])]


def valued(grid: Arrangement, place: Place, metric: Metric) -> list[CellMember]:
    members = grid.cells.get(place, ())
    return [member for member in members if not math.isnan(member.scored.value(metric))]


def _add_column(contents: _TableContents, grid: Arrangement, column: str, metric: Metric) -> None:
    cells = {row: runs for row in grid.rows if (runs := valued(grid, (row, column), metric))}
    most = max(map(_source_count, cells.values()), default=0)
    alike = comparable_cells(cells, metric)
    if excluded := column_exclusion(grid, column, alike):
        _exclude(contents, f"The column {column}", excluded)
    for position, comparable in enumerate(alike):
        has_rivals = position == 0 and len(comparable.cells) > 1 and not excluded
        is_compared = has_rivals or (len(cells) == 1 and not excluded)
        values = [
            [each.scored.value(metric) for each in runs] for runs in comparable.cells.values()
        ]
        means = (metric.sign * np.array(list(map(np.mean, values)))).round(12)
        estimates = _estimates(contents, comparable, column, metric)
        for at, (row, members) in enumerate(comparable.cells.items()):
            low, high, is_tied = estimates.cells[at]
            run_ids = (id for each in members for id in each.scored.run.source_ids)
            contents.cells.append(
                {
                    "row": row,
                    "column": column,
                    "metric": metric.key,
                    "runs": list(dict.fromkeys(run_ids)),
                    "n": len(members),
                    "samples": estimates.samples,
                    "mean": np.mean(values[at]),
                    "sd": np.std(values[at], ddof=1) if len(members) > 1 else np.nan,
                    "low": low,
                    "high": high,
                    "best": has_rivals and means[at] == means.max(),
                    "tied_with_best": is_tied if has_rivals else None,
                    "fewer_runs": _source_count(members) < most,
                    "compared": is_compared,
                    "level": members[0].scored.level,
                    "recomputed": all(each.scored.summary.is_recomputed for each in members),
                }
            )
            contents.values += [
                (row, column, metric.key, member.repeat, member.scored.id, value)
                for member, value in zip(members, values[at], strict=True)
            ]
            if not is_compared and not excluded:
                other_row, other = next(iter(alike[0 if position else 1].cells.items()))
                where = row if column == ALL else f"{row} on {column}"
                _exclude(contents, where, cell_exclusion(members, other, other_row, metric))
            if len({member.scored.result(metric).variant for member in members}) > 1:
                cause = f"{other_variant(metric)} of a cell"
                contents.problems.append(warn(cause, SAME_VARIANT, found=[f"{row} on {column}"]))


def _source_count(members: Sequence[CellMember]) -> int:
    """Count a cell's runs, and a combined run as its folds."""
    return sum(len(member.scored.run.sources) for member in members)


def _exclude(contents: _TableContents, what: str, reason: Exclusion) -> None:
    contents.exclusions[reason.brief] = None
    contents.problems.append(
        warn(f"{what} is not compared or ranked: {reason.cause}", reason.remedy)
    )


def _estimates(
    contents: _TableContents, comparable: ComparableCells, column: str, metric: Metric
) -> Estimates:
    estimates = comparable.estimates(metric)
    if estimates.samples:
        fullest = max(comparable.cells.values(), key=_source_count)[0].scored
        derivation = fullest.summary.granularity.derivation
        size = ColumnSize(estimates.samples, fullest.sample_noun, estimates.units, derivation)
        contents.sizes.setdefault(column, size)
    contents.problems += (
        replace(p, cause=p.cause + _column_suffix(column, p)) for p in estimates.problems
    )
    return estimates


def _column_suffix(column: str, problem: Problem) -> str:
    return f", in column {column}" if column != ALL and problem.examples else ""


def _without_value(grid: Arrangement, metric: Metric) -> Iterator[Problem]:
    members = (each for each in grid.members() if each.scored.could_have(metric))
    if lacking := [each for each in members if math.isnan(each.scored.value(metric))]:
        reason = lacking[0].scored.result(metric).lack
        yield warn(
            f"The table leaves out {count(len(lacking), 'run')} with no {metric.heading}",
            f"{reason.cause}. {reason.remedy}"
            if reason
            else "Checks says what is wrong with them.",
            found=dict.fromkeys(member.origin for member in lacking),
        )


def _ranked_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """Return the cells that count in the mean rank.

    The columns are those that hold a comparison and that all rows have, of the rows that are
    compared anywhere. A row that is not compared in one of them gets no rank: to drop the column
    instead would let one unfinished run change the ranks of all.
    """
    rivals = cells[cells["row"].isin(cells.loc[cells["compared"], "row"])]
    by_column = rivals.groupby("column")["compared"]
    is_shared = by_column.transform("size") == rivals["row"].nunique()
    shared = rivals[is_shared & (by_column.transform("sum") > 1)]
    ranked = shared[~shared["row"].isin(shared.loc[~shared["compared"], "row"])]
    return ranked if ranked["row"].nunique() > 1 else ranked.head(0)


def _mean_ranks(cells: pd.DataFrame, metrics: Sequence[Metric]) -> pd.Series:
    subset = _ranked_cells(cells)
    signs = subset["metric"].map({metric.key: metric.sign for metric in metrics}).astype(float)
    ranks = (signs * subset["mean"]).round(12).groupby(subset["column"]).rank(ascending=False)
    return ranks.groupby(subset["row"]).mean()


def _fewer_runs_warning(cells: pd.DataFrame) -> Iterator[Problem]:
    places = cells["row"] + (" on " + cells["column"]).where(cells["column"] != ALL, "")
    if short := list(dict.fromkeys(places[cells["fewer_runs"]])):
        cause = f"Fewer runs than in the rest of the column: {count(len(short), 'cell')}"
        yield warn(cause, "Run the missing folds or seeds.", found=short)
