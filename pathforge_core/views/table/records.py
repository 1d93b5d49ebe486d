"""The summary table as a view, for the command, the Python API and the export."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from pathforge_core.comparison.compare import Comparison, compare
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.in_workers import finalize_all
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.comparison.subgroups import subgroups_of
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.model.metric import Metric
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError, Problem, note, refuse
from pathforge_core.model.scope import Pairs
from pathforge_core.model.text import count
from pathforge_core.runtime.prefetch import Progress, no_progress
from pathforge_core.tasks.classification.metrics.two_by_two import OPERATING_POINT_METRICS
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.views.blocks.view import Records, Table, View
from pathforge_core.views.shared import cautions
from pathforge_core.views.table.caption import brief_caption
from pathforge_core.views.table.layout import table_sheet, with_full_names
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_core.workspace.sources import metric_choices

_OTHER_TASK = "of another task"


def compare_all(
    run_set: RunSet,
    metrics: Sequence[Metric],
    options: Options,
    progress: Progress = no_progress,
) -> Comparison:
    """Wait for all runs, and compare them. Without ``metrics``, each task gets its usual one.

    Raise ``InputError`` if that is not possible.
    """
    metrics = metrics or [each.usual_metric for each in run_set.study]
    runs = tuple(each.preliminary(run) for each in study_for(run_set, metrics) for run in each.runs)
    aliases, omitted = run_set.catalog.aliases, omitted_files(run_set, metrics)
    spec = TableSpec(tuple(metrics), Axes.of(options), options, (), aliases, omitted)
    return compare(finalize_all(matching(run_set, runs), spec, progress), spec)


def table_view(
    comparison: Comparison, descriptions: Sequence[str], *, is_brief: bool = False
) -> View:
    """Return the table with its records and warnings. ``descriptions`` go into the caption.

    A brief caption has only those, the title and the meaning of the marks.
    """
    by = comparison.spec.options.by
    cells, problems = subgroups_of(comparison, by) if by else (comparison.cells, [])
    sheet = table_sheet(comparison, descriptions, cells)
    if is_brief:
        sheet = replace(sheet, caption=partial(brief_caption, comparison, cells, descriptions))
    records = with_full_names(comparison, cells)[comparison.cells.columns]
    records = records.assign(caption=sheet.usual_caption)
    return View([*problems_of(comparison), *problems, Records(records), Table(sheet)])


def usual_keys(options: Options) -> tuple[str, ...]:
    """Name the metrics of ``dashboard.yaml``, and those that an operating point calls for."""
    keys = options.metrics
    if options.operating_point and not any(m.uses_only_labels for m in CLASSIFICATION.known(keys)):
        return (*keys, *(metric.key for metric in OPERATING_POINT_METRICS))
    return keys


def study_for(run_set: RunSet, metrics: Sequence[Metric]) -> list[RunSet]:
    """Return the run set, and those of the study's other tasks that have one of the metrics."""
    names = {metric.name for metric in metrics}
    others = [each for each in run_set.study[1:] if names & each.task.metrics.keys()]
    known = {name for each in (run_set, *others) for name in (*each.task.metrics, *each.metrics)}
    if unknown := [metric.key for metric in metrics if metric.name not in known]:
        choices = " ".join(metric_choices(each.task) for each in run_set.study)
        raise refuse("metric-absent", f"No run here has the metric {unknown[0]}", choices)
    return [run_set, *others]


def omitted_files(run_set: RunSet, metrics: Sequence[Metric]) -> Pairs:
    """Name the result files that a table of these metrics cannot have, each with the reason."""
    used = [run for each in study_for(run_set, metrics) for run in each.runs]
    paths = {run.path for run in used}
    others = {run.path: _OTHER_TASK for run in run_set.other_runs if run.path not in paths}
    return tuple((others | run_set.catalog.files.lacking(used)).items())


def matching(run_set: RunSet, scored_runs: Sequence[ScoredRun]) -> ScoredRuns:
    """Leave out the runs that the layout keeps out of the table, such as copies."""
    files = run_set.catalog.files
    kept = tuple(scored for scored in scored_runs if files.is_in_table(scored.run))
    if scored_runs and not kept:
        raise InputError(files.table_problems[0])
    return kept


def problems_of(comparison: Comparison) -> Iterator[Problem]:
    yield from comparison.problems
    if others := [path for path, reason in comparison.lacking.items() if reason == _OTHER_TASK]:
        cause = f"The table leaves out {count(len(others), 'file')} of another task"
        yield note(
            "other-task", cause, "Add a metric of that task, or state the task.", found=others
        )
    members = comparison.grid.members()
    scored_runs = list(
        {
            scored.id: scored
            for scored in (*(each.scored for each in members), *comparison.unreadable)
        }.values()
    )
    for task in dict.fromkeys(scored.task for scored in scored_runs):
        of_task = [scored for scored in scored_runs if scored.task is task]
        metric = next(filter(of_task[0].could_have, comparison.metrics), task.usual)
        yield from cautions.about_values(of_task, metric)
    yield from cautions.list_lengths(scored_runs, comparison.metrics[0])
