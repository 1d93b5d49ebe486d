"""``table``: the paper's table, with the mean over folds or seeds in each cell."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.options import TABLE_FORMATS, opens_path, prints, shapes_table


@click.command()
@opens_path
@shapes_table
@prints(*TABLE_FORMATS)
def table(workspace: Workspace, form: str | None, output: Path | None, **given: Any) -> None:
    """Print a table for a paper: methods by cohorts, with the mean and SD over folds or seeds."""
    from pathforge_core.views.table.records import table_view
    from pathforge_dashboard.cli.table_options import TableArguments

    form = out.chosen_format(form, output)
    is_brief = form == "table" and output is None and out.is_terminal()
    with out.problems_held_back() if is_brief else nullcontext():
        arguments = TableArguments.of(workspace, **given)
        view = table_view(arguments.compare(), arguments.run_set.descriptions(), is_brief=is_brief)
        out.draw(view, form, output)
