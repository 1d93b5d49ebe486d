"""``classify``: a classifier's scores and calibration."""

from pathlib import Path

import click

from pathforge_core.model.problem import warn
from pathforge_core.runtime.parallel import in_parallel
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.trained.task import TRAINED
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import TABLE_FORMATS, holds_out, opens_path, prints


@click.command()
@opens_path
@holds_out
@prints(*TABLE_FORMATS)
def classify(workspace: Workspace, holdout: bool, form: str | None, output: Path | None) -> None:
    """Score classifiers: every metric, calibration and the fitted temperature."""
    from pathforge_core.views.commands.classify import classifiers, describe
    from pathforge_core.workspace.run_set import RunSet

    form, catalog = out.chosen_format(form, output), workspace.catalog
    matrices = [matrix for run in catalog.runs_of(TRAINED) for matrix in run.unlisted_runs()]
    listed = selection.some_runs(
        catalog, None if matrices else CLASSIFICATION, selection.other_command
    )
    classifiers_found = (run for run in (*listed, *matrices) if run.task is CLASSIFICATION)
    runs = tuple(sorted(classifiers_found, key=lambda run: run.path))
    run_set = RunSet(catalog, CLASSIFICATION, runs)
    work = in_parallel(lambda run: describe(run_set.scored(run), holdout), runs)
    described = out.with_progress(work, len(runs))
    if catalog.options.operating_point:
        cause = "These figures are at the top class, not at the operating point of dashboard.yaml"
        remedy = "The other commands and the pages are at the operating point."
        out.report([warn("point-unused", cause, remedy)])
    out.draw(classifiers(described, upright=form == "table"), form, output)
    if all(record["status"] == "unreadable" for record, _ in described):
        raise SystemExit(1)
