"""``metrics``: recompute, verify and optionally save the retrieval metrics."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pathforge_core.model.problem import InputError
from pathforge_core.model.text import count
from pathforge_core.runtime.parallel import in_processes, on_cluster
from pathforge_core.sources.retrieval.evaluation_file import save
from pathforge_core.sources.retrieval.recompute import Recomputed, default_metrics, recompute_all
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.tasks.retrieval.ranked import RankedRun
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import SCHEDULER, TABLE_FORMATS, MetricName, opens_path, prints

if TYPE_CHECKING:
    from pathforge_core.views.blocks.sheet import Sheet


@click.command()
@opens_path
@click.option(
    "-m",
    "--metric",
    "wanted",
    type=MetricName(),
    multiple=True,
    help="A metric, such as hit_at_5; repeatable.",
)
@click.option("--write", is_flag=True, help="Save evaluation_metrics.json where a run has none.")
@click.option("--overwrite", is_flag=True, help="With --write, update the files that exist.")
@SCHEDULER
@prints(*TABLE_FORMATS)
def metrics(
    workspace: Workspace,
    wanted: tuple[str, ...],
    write: bool,
    overwrite: bool,
    scheduler: str | None,
    form: str | None,
    output: Path | None,
) -> None:
    """Recompute the retrieval metrics, and check them against the saved ones."""
    catalog = workspace.catalog
    if overwrite and not write:
        raise click.UsageError("--overwrite goes with --write.")
    if write and (catalog.class_map or catalog.options.ignore_label):
        cause = "--write saves PathForge's own labels"
        raise click.UsageError(f"{cause}, so it takes no class map and no --ignore-label.")
    if without_k := [key for key in wanted if not RETRIEVAL.parse(key)]:
        raise click.UsageError(f"{without_k[0]} has no cutoff. Use a name such as macro_f1_at_5.")
    form = out.chosen_format(form, output)
    retrieval_runs = selection.some_runs(catalog, RETRIEVAL, selection.other_command)
    runs = [run for run in retrieval_runs if isinstance(run, RankedRun)]
    chosen = tuple(RETRIEVAL.known(wanted)) or default_metrics(runs, catalog.location.config)
    spread = partial(on_cluster, scheduler=scheduler) if scheduler else in_processes
    reports = out.with_progress(recompute_all(runs, chosen, spread, write), len(runs))
    problems = [problem for report in reports for problem in report.problems]
    out.report(out.once_each(problems) if form == "table" else problems)
    records = [
        {"run": run.id, "path": run.path, "status": report.status, "metrics": report.metrics}
        for run, report in zip(runs, reports, strict=True)
    ]

    def sheet() -> "Sheet":
        from pathforge_core.views.commands.metrics import averages_sheet, flat_sheet, shown_of

        if form in ("csv", "xlsx"):
            return flat_sheet(records)
        shown, remark = shown_of(chosen, RETRIEVAL.usual_k)
        out.say(remark)
        return averages_sheet(runs, records, shown, catalog.aliases)

    out.emit(form, output, records, sheet)
    saved = _save(runs, reports, overwrite) if write else True
    if not saved or not any(any(report.metrics.values()) for report in reports):
        raise SystemExit(1)


def _save(runs: Sequence[RankedRun], reports: Sequence[Recomputed], overwrite: bool) -> bool:
    """Write the evaluation files, and return whether every attempt succeeded."""
    outcomes, failures = [], []
    for run, report in zip(runs, reports, strict=True):
        try:
            if report.document and isinstance(run, RetrievalRun):
                outcomes.append(save(run, report.document, overwrite=overwrite))
        except InputError as error:
            failures.append(error.problem)
    out.report([*(problem for warnings in outcomes for problem in warnings or ()), *failures])
    kept = outcomes.count(None)
    rest = f"; kept {kept:,} that existed (--overwrite updates them)" if kept else ""
    if others := sum(not isinstance(run, RetrievalRun) for run in runs):
        rest += f"; none for {count(others, 'run')} of other engines"
    out.say(f"Wrote {count(len(outcomes) - kept, 'evaluation file')}{rest}.")
    return not failures
