"""``check``: list every problem."""

from pathlib import Path

import click

from pathforge_core.model.metric import DEFINITIONS
from pathforge_core.model.run import Run
from pathforge_core.runtime.parallel import in_parallel
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli.options import TABLE_FORMATS, opens_path, prints


@click.command()
@opens_path
@prints(*TABLE_FORMATS)
def check(workspace: Workspace, form: str | None, output: Path | None) -> None:
    """List every problem with its file, cause and remedy. Exit with 1 if one is an error."""
    from pathforge_core.views.sheet import Sheet
    from pathforge_core.workspace import problems as checks
    from pathforge_core.workspace.entry import entries_of

    form = out.chosen_format(form, output)
    runs = workspace.runs()
    out.with_progress(in_parallel(Run.scorecard, runs), len(runs))
    entries = [entry for task in DEFINITIONS for entry in entries_of(tuple(workspace.runs(task)))]
    problems = checks.all_problems(workspace.location, workspace.catalog, entries)
    if form == "table":
        lines = (out.printable(f"{problem.severity}: {problem}") for problem in problems)
        out.write("".join(f"{line}\n" for line in lines).encode(), output)
    else:
        table = checks.problem_table(problems)
        out.emit(form, output, table.to_dict("records"), lambda: Sheet("problems", table))
    out.say(checks.headline(problems, entries))
    if any(problem.severity == "error" for problem in problems):
        raise SystemExit(1)
