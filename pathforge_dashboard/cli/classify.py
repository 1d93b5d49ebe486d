"""``classify``: a classifier's scores and calibration."""

from functools import partial
from pathlib import Path

import click

from pathforge_core.runtime.parallel import in_parallel
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import TABLE_FORMATS, holds_out, opens_path, prints


@click.command()
@opens_path
@holds_out
@prints(*TABLE_FORMATS)
def classify(workspace: Workspace, holdout: bool, form: str | None, output: Path | None) -> None:
    """Score classifiers: accuracy, F1, calibration and the fitted temperature."""
    from pathforge_core.views.classifiers import classifier_record
    from pathforge_core.views.saved_metrics import classifier_sheet
    from pathforge_core.workspace.entry import entries_of

    form = out.chosen_format(form, output)
    runs = selection.some_runs(
        workspace, workspace.classifiers(), "For retrieval runs, use metrics."
    )
    entries = entries_of(tuple(runs))
    work = partial(classifier_record, holdout=holdout)
    results = out.with_progress(in_parallel(work, entries), len(entries))
    out.report(problem for _, problems in results for problem in problems)
    records = [record for record, _ in results]
    out.emit(form, output, records, lambda: classifier_sheet(records, upright=form == "table"))
    if all(record["status"] == "unreadable" for record in records):
        raise SystemExit(1)
