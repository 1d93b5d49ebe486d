"""``export``: the paper's tables, figures, source data, methods and provenance."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pathforge_core.model.text import count, normalize_name
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.options import opens_path, shapes_table
from pathforge_dashboard.cli.table_options import TableArguments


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

    if output.resolve() == workspace.catalog.location.base.resolve():
        raise click.UsageError(
            "The tables would be taken for results. Give -o a folder of its own."
        )
    arguments = TableArguments.of(workspace, **given)
    paper = Paper.of(workspace.catalog, _link(arguments), arguments.compare())
    if examples or named:
        paper.add_examples(list(dict.fromkeys(named)), examples or 0)
    files = paper_files(paper, partial(out.with_progress, label="Drawing figures"))
    out.report(paper.problems)
    if outdated := write_folder(files, output):
        out.say(f"Removed what an earlier export wrote and this one lacks: {', '.join(outdated)}")
    out.say(f"Wrote {count(len(files), 'file')} to {output}")


def _link(arguments: TableArguments) -> dict[str, list[str]]:
    """Return the parameters that open the same table on its page."""
    from pathforge_core.views.shared.linked_runs import ALL_EXPERIMENTS

    run_set, metrics, options = arguments
    settings = {normalize_name(name): name for run in run_set.runs for name in run.settings}
    link = options.in_link() | {
        "task": [run_set.task.name],
        "experiment": [ALL_EXPERIMENTS] * (len(run_set.experiments()) > 1),
        "slice": list(map(":".join, run_set.scope.slices)),
    }
    for axis in link.keys() & {"rows", "columns", "over"}:
        link[axis] = [
            settings.get(normalize_name(name), normalize_name(name)) for name in link[axis]
        ]
    if not metrics:
        return link
    first = metrics[0]
    if any(each.chosen_average and not each.k for each in metrics):
        raise click.UsageError("An export takes --average only for retrieval.")
    # The first metric is repeated, as the page would show more by default.
    link |= {"metric": [first.name], "show": [each.key for each in metrics], "tasks": ["named"]}
    return link | ({"k": [str(first.k)], "average": [first.average]} if first.k else {})
