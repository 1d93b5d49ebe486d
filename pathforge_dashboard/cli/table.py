"""``table``: the paper's table, with the mean over folds or seeds in each cell."""

from pathlib import Path

import click

from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import InputError, note
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import (
    AVERAGE,
    SLICES,
    TABLE_FORMATS,
    MetricName,
    opens_path,
    prints,
)


@click.command()
@opens_path
@click.option(
    "-m",
    "--metric",
    "keys",
    type=MetricName(),
    multiple=True,
    help="A metric, such as auroc or map_at_5. Repeat it for sub-columns or for other tasks.",
)
@click.option(
    "--rows", metavar="SETTING", multiple=True, help="A setting for the rows; repeatable."
)
@click.option(
    "--columns", metavar="SETTING", multiple=True, help="A setting for the columns; repeatable."
)
@click.option(
    "--over",
    metavar="SETTING",
    multiple=True,
    help="A setting to average over, besides folds and seeds; repeatable.",
)
@AVERAGE
@SLICES
@prints(*TABLE_FORMATS)
def table(
    workspace: Workspace,
    keys: tuple[str, ...],
    rows: tuple[str, ...],
    columns: tuple[str, ...],
    over: tuple[str, ...],
    average: Average | None,
    slices: tuple[tuple[str, str], ...],
    form: str | None,
    output: Path | None,
) -> None:
    """Print a table for a paper: methods by cohorts, with the mean and SD over folds or seeds."""
    from pathforge_core.comparison.summary.axes import Axes
    from pathforge_core.views.shared.remedy import suggested_settings
    from pathforge_core.views.table.listed import listed

    form, catalog = out.chosen_format(form, output), workspace.catalog
    task, metrics = selection.named_metrics(keys, average, catalog)
    run_set = selection.run_set_of(catalog, task, slices)
    if run_set.inferred_pattern:
        out.report(
            [note(f"Paths are read as {run_set.inferred_pattern}", "--pattern changes that.")]
        )
    if workspace.options.thresholds:
        out.report([note("The thresholds are not applied")])
    axes = Axes.typed(rows, columns, over)
    try:
        view = listed(run_set, metrics, axes, out.with_progress)
    except InputError as error:
        raise click.ClickException(
            out.with_settings(str(error), suggested_settings(run_set))
        ) from error
    out.draw(view, form, output)
    click.echo(out.with_settings("", suggested_settings(run_set)), err=True, nl=False)
