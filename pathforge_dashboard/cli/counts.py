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
    help="The period (in UTC) to sum bins over. By default each bin is listed separately.",
)
@click.option(
    "--run", "run_names", metavar="ID", multiple=True, help="A season to count; repeatable."
)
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
    """Count the particles in a season of IFCB bins by class, with concentrations per millilitre."""
    from pathforge_core.counting.periods import Periods
    from pathforge_core.counting.rule import CountingRule
    from pathforge_core.counting.season import counted
    from pathforge_core.views.counts.records import counts_view

    def spread(work: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
        mapper = partial(on_cluster, scheduler=scheduler) if scheduler else in_processes
        return out.with_progress(mapper(work, jobs), len(jobs))

    form, catalog = out.chosen_format(form, output), workspace.catalog
    series = catalog.counted()
    out.report(catalog.problems)
    periods, problems = {}, []
    for run in [selection.named_run(name, series) for name in run_names] or series:
        try:
            periods[run] = Periods.of(counted(run, CountingRule.of(run), spread), per)
        except InputError as error:
            problems.append(run.attribute(error.problem))
    out.report(problems)
    if not periods:
        raise SystemExit(1)
    out.draw(counts_view(periods, is_brief=form == "table"), form, output)
