"""``check``: list every problem."""

from dataclasses import replace
from pathlib import Path

import click

from pathforge_core.model.options import with_flags
from pathforge_core.runtime.executors import BlockingExecutor
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.options import TABLE_FORMATS, opens_path, prints


@click.command()
@opens_path
@prints(*TABLE_FORMATS)
def check(workspace: Workspace, form: str | None, output: Path | None) -> None:
    """List every problem with its file, cause and remedy. Exit with 1 if any is an error."""
    from pathforge_core.views.checks.problems import checks
    from pathforge_core.workspace.problems import all_problems
    from pathforge_core.workspace.run_set import RunSet

    form, catalog = out.chosen_format(form, output), workspace.catalog
    run_sets = (
        RunSet.of(catalog, task, executor=BlockingExecutor(out.with_progress))
        for task in catalog.tasks
    )
    scored_runs = tuple(scored for run_set in run_sets for scored in run_set.scored_runs())
    problems = [
        replace(each, cause=with_flags(each.cause), remedy=with_flags(each.remedy))
        for each in all_problems(catalog, scored_runs)
    ]
    view = checks(problems, scored_runs)
    if form == "table":
        lines = (out.printable(f"{problem.severity}: {problem}") for problem in problems)
        out.write("".join(f"{line}\n" for line in lines).encode(), output)
        out.comment(view)
    else:
        out.draw(view, form, output)
    if any(problem.severity == "error" for problem in problems):
        raise SystemExit(1)
