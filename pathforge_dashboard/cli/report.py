"""``report``: write a self-contained HTML report."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from pathforge_core.model.outcomes import Average
from pathforge_core.runtime.executors import BlockingExecutor
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import MetricName, opens_path, picks_runs


@click.command()
@opens_path
@click.option(
    "-m",
    "--metric",
    "key",
    type=MetricName(),
    help="The metric. The default is precision_at_5, and macro_f1 for classifiers.",
)
@picks_runs
@click.option("--pseudonyms", is_flag=True, help="Replace all ids, and leave out the pictures.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True)
def report(
    workspace: Workspace,
    key: str | None,
    average: Average | None,
    run_names: tuple[str, ...],
    baseline: str | None,
    slices: tuple[tuple[str, str], ...],
    pseudonyms: bool,
    output: Path,
) -> None:
    """Write a report to click through, as one HTML file. Without --run, it has the best five."""
    from pathforge_core.export.report.chapter import USUAL_RUNS
    from pathforge_core.export.report.document import write_report
    from pathforge_core.views.blocks.choices import Choices
    from pathforge_core.views.shared.request import MOST_SELECTED, Request

    catalog = workspace.catalog
    all_runs = selection.some_runs(catalog)
    named = {name: selection.named_run(name, all_runs) for name in (*run_names, baseline) if name}
    if len(set(named.values())) > MOST_SELECTED:
        raise click.UsageError(f"A report can detail at most {MOST_SELECTED} runs.")
    tasks = [task for task in TASKS if task in {run.task for run in named.values() or all_runs}]
    tasks = [selection.named_metric(key, average, tasks)[0]] if key else tasks
    tasks = tasks[: 1 if slices else None]  # A subgroup belongs to one task's columns.
    requests: list[Request] = []
    for task in tasks:
        task_runs = selection.run_set_of(catalog, task, slices)
        elsewhere = {name for name, run in named.items() if run.task in set(tasks) - {task}}
        runs, base = selection.named_runs(
            task_runs.runs,
            [name for name in run_names if name not in elsewhere],
            None if baseline in elsewhere else baseline,
        )
        for run_set in task_runs.experiments().values():
            metric = replace(run_set, executor=BlockingExecutor(out.with_progress)).usual_metric
            if key or (average and task.has_samples):
                metric = selection.named_metric(key or metric.key, average, [task])[1]
            request = Request(run_set, metric, Choices(), USUAL_RUNS)
            ids = [run.id for run in runs if run in run_set.runs]
            bases = [base.id] if base and base in run_set.runs else []
            if ids or not runs:
                best = request.selection.values if bases else []
                given = {"run": (ids or best) + bases, "baseline": bases}
                # The first chapter has the table of the whole study.
                given["tasks"] = ["one"] if requests or key else []
                requests.append(replace(request, choices=Choices(given)))
    scored_runs = [scored for request in requests for scored in request.scored_runs]
    out.report(problem for scored in scored_runs for problem in scored.summary.problems)
    if all(scored.summary.status == "unreadable" for scored in scored_runs):
        raise click.ClickException("No run could be read, so no report was written.")
    recomputed = [
        scored.summary.is_recomputed for scored in scored_runs if scored.run.annotations()
    ]
    if catalog.options.annotations and recomputed and not any(recomputed):
        raise click.ClickException("The annotations fit no run, so no report was written.")
    progress = partial(out.while_working, label="Writing the report")
    written = write_report(requests, pseudonyms=pseudonyms, progress=progress)
    out.write(written.html, output)
    out.say(written.remark)
