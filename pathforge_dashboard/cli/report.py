"""``report``: one HTML file to send."""

from pathlib import Path

import click

from pathforge_core.model.metric import DEFINITIONS, Average, Metric
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import MetricName, opens_path, picks_runs

_MOST_RUNS = 8


@click.command()
@opens_path
@click.option(
    "-m",
    "--metric",
    type=MetricName(),
    help="The default is precision_at_5, and macro_f1 for classifiers.",
)
@picks_runs
@click.option("--pseudonyms", is_flag=True, help="Replace all ids, and leave out the pictures.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True)
def report(
    workspace: Workspace,
    metric: Metric | None,
    average: Average | None,
    run_names: tuple[str, ...],
    baseline: str | None,
    slices: tuple[tuple[str, str], ...],
    pseudonyms: bool,
    output: Path,
) -> None:
    """Write a self-contained HTML report. Without --run, it looks closer at the best two runs."""
    from pathforge_core.comparison.ranking import usual_metric
    from pathforge_core.export.report import Request, report_html

    runs = selection.some_runs(workspace, workspace.runs(), "")
    named = [selection.named_run(workspace, name) for name in filter(None, (*run_names, baseline))]
    if len(named) > _MOST_RUNS:
        raise click.UsageError(f"A report looks closer at {_MOST_RUNS} runs at most.")
    present = {metric.task} if metric else {run.task for run in named or runs}
    requests = []
    # Annotation columns are the retrieval runs' own, so a slice covers one task only.
    for task in [task for task in DEFINITIONS if task in present][: 1 if slices else None]:
        entries = selection.entries_for(workspace, task, slices)
        chosen, base = selection.named_entries(workspace, entries, run_names, baseline)
        selection.score(entries)
        own = Metric.parse((metric or usual_metric(entries)).key, average)
        requests.append(Request(entries, own, tuple(chosen), base))
    cards = [entry.card for request in requests for entry in request.entries]
    out.report(problem for card in cards for problem in card.problems)
    if all(card.status == "unreadable" for card in cards):
        raise click.ClickException("No run could be read, so no report was written.")
    retrieval = [e for each in requests if each.metric.task == "retrieval" for e in each.entries]
    if workspace.options.annotations and retrieval and not any(e.card.scored for e in retrieval):
        raise click.ClickException("The annotations fit no run, so no report was written.")
    out.write(report_html(workspace, requests, pseudonyms=pseudonyms), output)
