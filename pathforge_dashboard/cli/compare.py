"""``compare``: rank runs with intervals, and test them against a baseline."""

from pathlib import Path

import click

from pathforge_core.model.metric import Average, Metric
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import (
    TABLE_FORMATS,
    MetricName,
    opens_path,
    picks_runs,
    prints,
)


@click.command()
@opens_path
@click.option(
    "-m",
    "--metric",
    type=MetricName(),
    required=True,
    help="Such as map_at_5, or accuracy for classifiers.",
)
@picks_runs
@prints(*TABLE_FORMATS)
def compare(
    workspace: Workspace,
    metric: Metric,
    average: Average | None,
    run_names: tuple[str, ...],
    baseline: str | None,
    slices: tuple[tuple[str, str], ...],
    form: str | None,
    output: Path | None,
) -> None:
    """Rank runs with 95% intervals and ties, and test them against a baseline."""
    from pathforge_core.comparison.estimates import compare_all
    from pathforge_core.tasks.retrieval.cautions import cautions
    from pathforge_core.views.sheets import standings_sheet

    form, metric = out.chosen_format(form, output), Metric.parse(metric.key, average)
    entries = selection.entries_for(workspace, metric.task, slices)
    chosen, base = selection.named_entries(workspace, entries, run_names, baseline)
    chosen = chosen or list(entries)
    selection.score(chosen)
    table, problems = compare_all(chosen, metric, base)
    for entry in chosen:
        out.report([*entry.card.problems, *cautions(entry.run, entry.card, [metric])])
    out.report(problems)
    records = table.astype(object).where(table.notna(), None).to_dict("records")
    out.emit(form, output, records, lambda: standings_sheet(table, metric))
    if table["value"].isna().all():
        raise SystemExit(1)
