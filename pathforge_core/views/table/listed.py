"""The summary table as a ``Sheet``, for the page, the command, the Python API and downloads."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.comparison.summary.table import SummaryTable, summary_table
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.settings import COHORTS
from pathforge_core.runtime.prefetch import MANY_FILES, Progress, no_progress, prefetch
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet
from pathforge_core.views.blocks.view import Records, Table, View
from pathforge_core.views.shared import cautions
from pathforge_core.views.table.caption import APART, FEWER, axis_name, caption
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_core.workspace.sources import metric_choices

MEAN_RANK = "Mean rank"
_BATCH_RUNS = 50
_PART_TITLES = {"mean": "mean", "sd": "SD", **BOUNDS, "footnotes": "marks", "emphasis": "emphasis"}
_LONG_TITLES = {"row": "Row", "column": "Column", "metric": "Metric", "n": "Runs"}
_LONG_TITLES |= {"samples": "Samples", "mean": "Mean", "sd": "SD", **BOUNDS, "best": "Best"}
_LONG_TITLES |= {"tied_with_best": "Tied with best", "mean_rank": MEAN_RANK}
_LONG_TITLES |= {"fewer_runs": "Fewer runs", "compared": "Compared", "caption": "Caption"}


def listed(
    run_set: RunSet, metrics: Sequence[Metric], axes: Axes, progress: Progress = no_progress
) -> View:
    """Wait for all runs, and build the table. Without ``metrics``, each task gets its usual one.

    Raise ``InputError`` if that is not possible.
    """
    metrics = metrics or [each.usual_metric for each in run_set.study]
    by_task = {each.task: each for each in study_for(run_set, metrics)}
    runs = [run for each in by_task.values() for run in each.runs]

    def scored(run: Run) -> ScoredRun:
        return by_task[run.task].scored(run)

    def table_of(runs: Sequence[Run]) -> SummaryTable:
        scored_runs = matching(run_set, list(map(scored, runs)))
        return summary_table(scored_runs, tuple(metrics), axes, run_set.catalog.aliases)

    if len(runs) >= MANY_FILES and all(each.names for each in by_task.values()):
        prefetch([partial(table_of, batch) for batch in _batches(runs)], progress)
    for _ in progress(map(scored, runs), len(runs)):
        pass
    summary = table_of(runs)
    sheet = summary_sheet(summary, run_set.descriptions())
    records = _with_full_names(summary).assign(caption=sheet.usual_caption)
    return View([*problems_of(summary), Records(records), Table(sheet)])


def study_for(run_set: RunSet, metrics: Sequence[Metric]) -> list[RunSet]:
    """Return the run set, and those of the study's other tasks that have one of the metrics."""
    names = {metric.name for metric in metrics}
    others = [each for each in run_set.study[1:] if names & each.task.metrics.keys()]
    known = {name for each in (run_set, *others) for name in (*each.task.metrics, *each.metrics)}
    if unknown := [metric.key for metric in metrics if metric.name not in known]:
        choices = " ".join(metric_choices(each.task) for each in run_set.study)
        raise refuse(f"No run here has the metric {unknown[0]}", choices)
    return [run_set, *others]


def _batches(runs: Sequence[Run]) -> list[list[Run]]:
    """Group the runs by column, so that a worker can also compute that column's intervals."""
    cohorts: dict[Hashable, list[Run]] = {}
    for run in runs:
        cohorts.setdefault(
            tuple(map(run.settings.get, (*COHORTS, *run.cohort_settings))), []
        ).append(run)
    if len(cohorts) > 1:
        return list(cohorts.values())
    return [list(runs[start : start + _BATCH_RUNS]) for start in range(0, len(runs), _BATCH_RUNS)]


def _with_full_names(summary: SummaryTable) -> pd.DataFrame:
    """Return the cells for programs, which know rows and columns by their whole names."""
    names = {"row": summary.grid.full_names, "column": summary.grid.full_columns}
    cells = summary.cells
    return cells.assign(**{key: cells[key].replace(dict(full)) for key, full in names.items()})


def matching(run_set: RunSet, scored_runs: Sequence[ScoredRun]) -> ScoredRuns:
    """Leave out the runs that are copies, or that a given pattern does not match."""
    layout = run_set.catalog.layout
    kept = tuple(scored for scored in scored_runs if scored.id not in layout.left_out)
    if scored_runs and not kept:
        raise InputError(layout.problems[0])
    return kept


def problems_of(summary: SummaryTable) -> Iterator[Problem]:
    yield from summary.problems
    members = summary.grid.members()
    scored_runs = list(
        {
            scored.id: scored
            for scored in (*(each.scored for each in members), *summary.unreadable)
        }.values()
    )
    for task in dict.fromkeys(scored.task for scored in scored_runs):
        of_task = [scored for scored in scored_runs if scored.task is task]
        metric = next(filter(of_task[0].could_have, summary.metrics), task.usual)
        yield from cautions.about_values(of_task, metric)
    yield from cautions.list_lengths(scored_runs, summary.metrics[0])


def summary_sheet(summary: SummaryTable, descriptions: Sequence[str]) -> Sheet:
    """Lay the table out as a paper does: the rows' names, the columns, and the mean ranks."""
    grid, metrics = summary.grid, summary.metrics
    settings = " · ".join(map(axis_name, grid.axes.rows))
    columns: dict[str, list[Any]] = {"row": list(grid.rows)}
    titles = {"row": settings.capitalize() or "Run"}
    headings, subheadings, ranks = {}, {}, []

    def add_heading(key: str, column: str, metric: Metric) -> str:
        """Return the column's title, which has both headings on one line."""
        headings[key] = metric.full_heading if column == ALL else column
        if column == ALL or len(metrics) == 1:
            return headings[key]
        subheadings[key] = metric.full_heading
        return f"{column}, {metric.full_heading}"

    for column, metric in ((at, each) for at in grid.columns for each in summary.metrics_of(at)):
        title = add_heading(key := column_key(column, metric), column, metric)
        for part, values in _cell_parts(summary, column, metric).items():
            name = key if part == "mean" else f"{part} {key}"
            columns[name], titles[name] = values, f"{title} {_PART_TITLES[part]}"
    if len(grid.columns) > 1 and summary.cells["mean_rank"].notna().any():
        is_study = len(summary.leading) > 1
        for together in [summary.leading] if is_study else [(metric,) for metric in metrics]:
            ranks.append(key := f"rank {together[0].key}")
            by_row = summary.of(*together).groupby("row")["mean_rank"].first()
            columns[key] = by_row.reindex(grid.rows).tolist()
            headings[key] = MEAN_RANK
            titles[key] = MEAN_RANK if is_study else add_heading(key, MEAN_RANK, together[0])

    def columns_of(part: str) -> dict[str, str]:
        return {key: f"{part} {key}" for key in headings if f"{part} {key}" in columns}

    sheet = Sheet(
        "_".join(("table", *(metric.key for metric in metrics))),
        pd.DataFrame(columns),
        titles,
        intervals={key: (low, f"high {key}") for key, low in columns_of("low").items()},
        headings=headings,
        subheadings=subheadings,
        column_decimals=dict.fromkeys(ranks, 1),
        sds=columns_of("sd"),
        emphases=columns_of("emphasis"),
        footnotes=columns_of("footnotes"),
        caption=partial(caption, summary, descriptions),
    )
    captions = [sheet.usual_caption, *[""] * (len(summary.cells) - 1)]
    long_form = Sheet.of(
        sheet.name, _with_full_names(summary).assign(caption=captions), _LONG_TITLES
    )
    return replace(sheet, long_form=long_form)


def column_key(column: str, metric: Metric) -> str:
    """Name the column of ``summary_sheet`` that has these means."""
    return f"{metric.key}:{column}"


def _cell_parts(summary: SummaryTable, column: str, metric: Metric) -> dict[str, list[Any]]:
    """Return one column's means in row order, and each other part that any of its cells has."""
    cells = summary.of(metric)
    cells = cells[cells["column"] == column].set_index("row")
    is_tied = cells["tied_with_best"].fillna(False).astype(bool)
    flags = zip(cells["fewer_runs"], cells["compared"], strict=True)
    cells = cells.assign(
        emphasis=np.select([cells["best"], is_tied], ["best", "tied"], ""),
        footnotes=[(FEWER if few else "") + ("" if compared else APART) for few, compared in flags],
    ).reindex(summary.grid.rows)
    numbers = [part for part in ("sd", "low", "high") if cells[part].notna().any()]
    parts = {part: cells[part].tolist() for part in ("mean", *numbers)}
    marks = {part: cells[part].fillna("").tolist() for part in ("footnotes", "emphasis")}
    return parts | {part: values for part, values in marks.items() if any(values)}
