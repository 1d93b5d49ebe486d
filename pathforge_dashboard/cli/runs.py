"""``runs``: list the runs of every task."""

from pathlib import Path

import click

from pathforge_core.runtime.executors import BlockingExecutor
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import TABLE_FORMATS, opens_path, prints


@click.command()
@opens_path
@prints(*TABLE_FORMATS)
def runs(workspace: Workspace, form: str | None, output: Path | None) -> None:
    """List every run with its status, ranked by its objective."""
    from pathforge_core.views.commands.runs import listing
    from pathforge_core.workspace.run_set import RunSet

    form, catalog = out.chosen_format(form, output), workspace.catalog
    selection.some_runs(catalog)
    executor = BlockingExecutor(out.with_progress)
    run_sets = [RunSet.of(catalog, task, executor=executor) for task in catalog.tasks]
    out.draw(listing(run_sets), form, output)
