"""Comparing runs. Every page, command, function and export gets its figures from ``compare``."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.ranking import filtered
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.comparison.summary.arrangement import ALL, Arrangement
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.comparison.summary.cohorts import patients_in_two_cohorts
from pathforge_core.comparison.summary.contents import ColumnSize, TableContents, add_column
from pathforge_core.comparison.summary.failures import no_values
from pathforge_core.comparison.summary.operating_points import CutOffs, cohort_grid, with_cut_offs
from pathforge_core.comparison.summary.reference import differences
from pathforge_core.confidence.cut_offs import is_by_design
from pathforge_core.model.arrays import Flags, Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem, refuse, warn
from pathforge_core.model.task import Task
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.resampling import DRAWS
from pathforge_core.workspace.naming import Aliases
from pathforge_core.workspace.scored_run import ScoredRun

_FIGURES = ["runs", "n", "samples", "mean", "sd", "low", "high", "best", "tied_with_best"]


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    runs: ScoredRuns
    spec: TableSpec
    grid: Arrangement
    metrics: tuple[Metric, ...]
    #: The first metric of each task. Their cells share one mean rank, which orders the rows.
    leading: tuple[Metric, ...]
    #: One row a cell and metric. Columns: row, column, metric, ``_FIGURES``, mean_rank, and the
    #: other keys of the ``table`` command's JSON.
    cells: pd.DataFrame
    #: One row a run and metric. Columns: row, column, metric, repeat, run, value.
    values: pd.DataFrame
    sizes: dict[str, ColumnSize]
    #: Why cells are not compared, in a few words for each reason.
    exclusions: list[str]
    problems: list[Problem]
    #: The runs that could not be read or scored, which may have no place in the table.
    unreadable: list[ScoredRun]
    #: Each cell's resamples, by its row, column and metric.
    draws: Mapping[tuple[str, str, str], Floats]
    #: The columns on which a cut-off was fitted.
    fitted_on: list[str]
    #: The names of those cohorts, and of any such that a filter hides. Validation rows have none.
    fit_cohorts: list[str]
    #: The result files that have no value in the table, each with a few words on why.
    lacking: Mapping[str, str]

    @property
    def nbytes(self) -> int:
        return 600 * len(self.values) + 8 * DRAWS * len(self.draws)

    def of(self, *metrics: Metric) -> pd.DataFrame:
        return _cells_of(self.cells, metrics)

    def metrics_of(self, column: str) -> list[Metric]:
        """Return the metrics that a column shows, which are those of its task."""
        shown = set(self.cells.loc[self.cells["column"] == column, "metric"])
        return [each for each in self.metrics if each.key in shown] or list(self.leading[:1])

    def with_cut_off(self) -> list[str]:
        """Name the columns that show a fitted cut-off: where it was fitted, or else all."""
        point, cells = self.spec.options.point, self.cells.dropna(subset="cut_off")
        return self.fitted_on or list(cells["column"].unique()) if point and point.is_fitted else []

    def ranked_cells(self) -> pd.DataFrame:
        """Return the cells behind the mean rank that orders the rows."""
        return _ranked_cells(self.of(*self.leading))

    def ranked_columns(self) -> list[str]:
        return list(self.ranked_cells()["column"].unique())

    def rows_in(self, column: str) -> list[str]:
        """Order the rows by their value in one column, those that are compared in it first."""
        metric = self.leading_in(column)
        cells = self.of(metric).loc[lambda cells: cells["column"] == column]
        order = np.lexsort((-metric.sign * cells["mean"].round(12), ~cells["compared"]))
        return list(cells["row"].iloc[order])

    def leading_in(self, column: str) -> Metric:
        """Return the metric by which a column's cells are ranked."""
        shown = self.metrics_of(column)
        return next((metric for metric in self.leading if metric in shown), shown[0])


@cached
def compare(runs: ScoredRuns, spec: TableSpec) -> Comparison:
    """Arrange runs in cells, and give each cell its value, its CI and its tie with the best.

    Raise ``InputError`` if the axes do not fit the runs, or no run has a value.
    """
    metrics, options = spec.metrics, spec.options
    offered = tuple(filtered(runs, spec.where))
    firsts = _first_metrics(offered, spec)
    placed, unreadable = _with_results(offered, firsts, metrics[0])
    grid = Arrangement.of(placed, spec.axes, dict(spec.aliases))
    grid, fitted_on, fit_cohorts = _at_operating_point(grid, runs, spec)
    contents = TableContents(ranks_every_set=spec.axes is None)
    for metric in metrics:
        for column in grid.columns:
            add_column(contents, grid, column, metric)
        contents.problems += _without_value(grid, metric)
    if not contents.cells:
        raise no_values([member.scored for member in grid.members()], metrics[0])
    cells = contents.frame().assign(by=None, group=None)
    uses_cut_off = cells["metric"].isin([each.key for each in metrics if each.uses_only_labels])
    if options.operating_point and not uses_cut_off.any():
        cause = "None of the table's metrics depends on the operating point"
        contents.problems.append(
            warn("point-unused", cause, "Add sensitivity, specificity, ppv or npv.")
        )
    cells["optimistic"] = cells["column"].isin(fitted_on) & uses_cut_off
    cells.loc[_are_by_design(cells, grid, metrics), ["best", "tied_with_best"]] = False, None
    cells = cells.join(differences(grid, contents, cells, options.reference))
    present = tuple(metric for metric in metrics if metric.key in set(cells["metric"]))
    leading = tuple(metric for metric in present if metric in firsts.values()) or present[:1]
    grid, cells = _by_mean_rank(grid, cells, present, leading)
    values = pd.DataFrame(
        contents.values, columns=["row", "column", "metric", "repeat", "run", "value"]
    )
    problems = [*grid.problems, *contents.problems, *_fewer_runs_warning(cells)]
    # A reference or a cut-off has already named some, with what follows from it.
    named = {problem.examples for problem in problems}
    problems += (each for each in patients_in_two_cohorts(grid) if each.examples not in named)
    return Comparison(
        runs,
        spec,
        grid,
        present,
        leading,
        cells.reset_index(drop=True),
        values,
        contents.sizes,
        list(contents.exclusions),
        list(dict.fromkeys(problems)),
        unreadable,
        contents.draws,
        [column for column in grid.columns if column in fitted_on],
        fit_cohorts,
        _lacking(offered, grid, present) | dict(spec.omitted),
    )


@cached
def arranged(scored_runs: ScoredRuns, axes: Axes, aliases: Aliases) -> Arrangement:
    """Sort the runs into rows and columns, without computing any figure."""
    return Arrangement.of(scored_runs, axes, dict(aliases))


def _with_results(
    runs: ScoredRuns, firsts: Mapping[Task, Metric], metric: Metric
) -> tuple[list[ScoredRun], list[ScoredRun]]:
    """Return the runs that get a place in the table, and those that could not be scored."""
    with_value = [each for each in runs if not math.isnan(each.value(firsts[each.task]))]
    if not with_value:
        raise no_values(runs, metric)
    # Another experiment may well be about something else.
    experiments, tasks = {e.run.experiment for e in with_value}, {e.task for e in with_value}
    runs = tuple(scored for scored in runs if scored.run.experiment in experiments)
    # Where summaries stand in for predictions that cannot be scored, those would only add axes.
    are_saved = not any(scored.summary.is_recomputed for scored in runs)
    placed = [
        each
        for each in runs
        if each.task in tasks
        if not (are_saved and each.run.is_named_by_path and each.run.lists_samples)
    ]
    return placed, [e for e in runs if e.summary.status == "unreadable" or e.task not in tasks]


def _at_operating_point(
    grid: Arrangement, all_runs: ScoredRuns, spec: TableSpec
) -> tuple[Arrangement, set[str], list[str]]:
    """Return the grid at any cut-offs, with ``fitted_on`` and ``fit_cohorts`` of a comparison."""
    point, fit_on = spec.options.point, spec.options.fit_on
    if not point:
        if fit_on:
            raise refuse(
                "no-point-to-fit",
                "There is no operating point to fit",
                "Give `operating_point` too.",
            )
        return grid, set(), []
    cut_offs = CutOffs.of(cohort_grid(all_runs, spec.axes or Axes(), spec.aliases), point, fit_on)
    grid, fitted_on, fit_cohorts = with_cut_offs(grid, cut_offs), set[str](), dict[str, None]()
    for column in grid.columns:
        for member in grid.of_column(column):
            sources = cut_offs.columns_of(member.scored)
            fit_cohorts |= dict.fromkeys(sources.values())
            fitted_on |= {column} if sources.keys() & cut_offs.optimistic else set()
    return grid, fitted_on, list(fit_cohorts)


def _by_mean_rank(
    grid: Arrangement, cells: pd.DataFrame, metrics: Sequence[Metric], leading: Sequence[Metric]
) -> tuple[Arrangement, pd.DataFrame]:
    """Add the mean ranks, and sort the rows by those of the ``leading`` metrics."""
    cells.insert(len(_FIGURES) + 3, "mean_rank", np.nan)
    for metric_group in (leading, *((metric,) for metric in metrics if metric not in leading)):
        subset = _cells_of(cells, metric_group)
        cells.loc[subset.index, "mean_rank"] = subset["row"].map(_mean_ranks(subset, metric_group))
    ranks = _cells_of(cells, leading).groupby("row")["mean_rank"].first()
    ranks = ranks.reindex(cells["row"].unique()).fillna(math.inf)
    # The cells are in the order of the metrics, which keeps each task's columns together.
    shown = list(cells["column"].unique())
    grid = replace(
        grid,
        rows=sorted((row for row in grid.rows if row in ranks), key=ranks.__getitem__),
        columns=shown if len(leading) > 1 else [name for name in grid.columns if name in shown],
    )
    place = {name: at for at, name in enumerate(grid.rows)}
    return grid, cells.sort_values("row", key=lambda rows: rows.map(place), kind="stable")


def _are_by_design(cells: pd.DataFrame, grid: Arrangement, metrics: Sequence[Metric]) -> Flags:
    """Mark the cells whose value only reflects the target of their cut-offs."""
    keys = [
        (*place, metric.key)
        for place, members in grid.cells.items()
        for metric in metrics
        if all(is_by_design(member.scored, metric) for member in members)
    ]
    return cells.set_index(["row", "column", "metric"]).index.isin(keys)


def _lacking(offered: ScoredRuns, grid: Arrangement, metrics: Sequence[Metric]) -> dict[str, str]:
    shown = {
        each.scored.run.path for at in grid.cells for m in metrics for each in grid.valued(at, m)
    }

    def reason(scored: ScoredRun) -> str:
        has_value = any(not math.isnan(scored.value(metric)) for metric in metrics)
        return "set aside" if has_value else "without a value"

    return {each.run.path: reason(each) for each in offered if each.run.path not in shown}


def _first_metrics(scored_runs: ScoredRuns, spec: TableSpec) -> dict[Task, Metric]:
    """Return the metric that ranks each task. What a cut-off is fitted to reach comes last."""
    target = spec.options.point.rule if spec.options.point else ""
    metrics = sorted(spec.metrics, key=lambda metric: metric.name == target)
    return {
        task: next((metric for metric in metrics if metric.name in task.metrics), metrics[0])
        for task in {scored.task for scored in scored_runs}
    }


def _cells_of(cells: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    return cells[cells["metric"].isin([metric.key for metric in metrics])]


def _without_value(grid: Arrangement, metric: Metric) -> Iterator[Problem]:
    members = (each for each in grid.members() if each.scored.could_have(metric))
    if lacking := [each for each in members if math.isnan(each.scored.value(metric))]:
        reason = lacking[0].scored.result(metric).lack
        yield warn(
            "runs-without-value",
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
        yield warn("fewer-runs", cause, "Run the missing folds or seeds.", found=short)
