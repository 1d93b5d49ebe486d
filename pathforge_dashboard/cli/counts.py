"""``counts``: a season's particles by class and period, and per millilitre."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from pathforge_core.model.problem import InputError
from pathforge_core.runtime.parallel import in_processes, on_cluster
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import SCHEDULER, TABLE_FORMATS, opens_path, prints


@click.command()
@opens_path
@click.option(
    "--per",
    type=click.Choice(("bin", "hour", "day", "week"), case_sensitive=False),
    default="bin",
    help="What to pool bins by, in UTC. The default is each bin by itself.",
)
@click.option("--run", "run_names", metavar="ID", multiple=True, help="A series; repeatable.")
@SCHEDULER
@prints(*TABLE_FORMATS)
def counts(
    workspace: Workspace,
    per: Any,
    run_names: tuple[str, ...],
    scheduler: str | None,
    form: str | None,
    output: Path | None,
) -> None:
    """Count a season of IFCB bins by class, with concentrations per millilitre."""
    from pathforge_core.counting.periods import Periods
    from pathforge_core.counting.rule import CountingRule
    from pathforge_core.counting.season import counted
    from pathforge_core.views.counts.listed import listed

    def spread(work: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
        how = partial(on_cluster, scheduler=scheduler) if scheduler else in_processes
        return out.with_progress(how(work, jobs), len(jobs))

    form, catalog = out.chosen_format(form, output), workspace.catalog
    series = catalog.counted()
    out.report(catalog.problems)
    found, faults = {}, []
    for run in [selection.named_run(name, series) for name in run_names] or series:
        try:
            found[run] = Periods.of(counted(run, CountingRule.of(run), spread), per)
        except InputError as error:
            faults.append(run.own(error.problem))
    out.report(faults)
    if not found:
        raise SystemExit(1)
    out.draw(listed(found, is_brief=form == "table"), form, output)
