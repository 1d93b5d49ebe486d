"""``export``: the paper's tables, figures, source data, methods and provenance."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pathforge_core.model.text import count
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.options import opens_path, shapes_table


@click.command()
@opens_path
@shapes_table
@click.option(
    "--examples",
    type=click.IntRange(1),
    help="For retrieval, also draw this many queries with their hits, half right and half wrong.",
)
@click.option(
    "--example",
    "named",
    metavar="ID",
    multiple=True,
    help="Draw this query with its hits. Repeatable.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    required=True,
    help="The folder to write to. Only files of an earlier export are replaced.",
)
def export(
    workspace: Workspace, output: Path, examples: int | None, named: tuple[str, ...], **given: Any
) -> None:
    """Write a paper's tables, figures, source data, methods and provenance to a folder."""
    from pathforge_core.export.paper.contents import Paper
    from pathforge_core.export.paper.files import paper_files, write_folder
    from pathforge_dashboard.cli.table_options import TableArguments

    if output.resolve() == workspace.catalog.location.base.resolve():
        raise click.UsageError(
            "The tables would be taken for results. Give -o a folder of its own."
        )
    arguments = TableArguments.of(workspace, **given)
    paper = Paper.of(workspace.catalog, arguments.link(), arguments.compare())
    if examples or named:
        paper.add_examples(list(dict.fromkeys(named)), examples or 0)
    files = paper_files(paper, partial(out.with_progress, label="Drawing figures"))
    out.report(paper.problems)
    if outdated := write_folder(files, output):
        out.say(f"Removed what an earlier export wrote and this one lacks: {', '.join(outdated)}")
    out.say(f"Wrote {count(len(files), 'file')} to {output}")
