"""``compare``: rank runs with confidence intervals, and test them against a baseline."""

from pathlib import Path

import click

from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import note
from pathforge_core.runtime.parallel import in_parallel
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import (
    TABLE_FORMATS,
    MetricName,
    opens_path,
    picks_runs,
    prints,
)


@click.command()
@opens_path
@click.option(
    "-m",
    "--metric",
    "key",
    type=MetricName(),
    required=True,
    help="The metric, such as map_at_5, or accuracy for classifiers.",
)
@picks_runs
@click.option(
    "--with-thresholds",
    is_flag=True,
    help="Compare the predicted labels after applying each run's threshold file.",
)
@prints(*TABLE_FORMATS)
def compare(
    workspace: Workspace,
    key: str,
    average: Average | None,
    run_names: tuple[str, ...],
    baseline: str | None,
    slices: tuple[tuple[str, str], ...],
    with_thresholds: bool,
    form: str | None,
    output: Path | None,
) -> None:
    """Rank runs with 95% confidence intervals, and test them against the best or a baseline."""
    from pathforge_core.comparison.summary.operating_points import scored_by
    from pathforge_core.confidence.predicted_labels import DecisionConfig
    from pathforge_core.confidence.threshold_config import ThresholdConfig
    from pathforge_core.views.blocks.view import Records
    from pathforge_core.views.commands.compare import standings_view
    from pathforge_core.views.shared.operating_point_links import saved_point_descriptions

    form = out.chosen_format(form, output)
    task, metric = selection.named_metric(key, average, workspace.catalog.tasks)
    if with_thresholds and not metric.uses_only_labels:
        names = ", ".join(name for name, each in task.metrics.items() if each.uses_only_labels)
        raise click.UsageError(f"With thresholds, the metric must be one of {names}.")
    run_set = selection.run_set_of(workspace.catalog, task, slices)
    runs, base = selection.named_runs(run_set.runs, run_names, baseline)
    runs = runs or list(dict.fromkeys(filter(None, (*run_set.runs, base))))
    decision_config = DecisionConfig(metric.k, ThresholdConfig("file") if with_thresholds else None)
    saved = out.with_progress(in_parallel(run_set.scored, runs), len(runs))
    scored_runs = list(map(decision_config.applied, saved))
    if workspace.catalog.options.operating_point and not with_thresholds:
        by_run = {scored.run: scored for scored in scored_by(run_set, metric)}
        scored_runs = [by_run.get(scored.run, scored) for scored in scored_runs]
    out.report(decision_config.problems(saved))
    out.report(
        scored.run.attribute(problem)
        for scored in scored_runs
        for problem in (*scored.summary.problems, *scored.summary.length_problems([metric]))
    )
    if workspace.catalog.options.thresholds and not with_thresholds:
        out.report(
            [note("thresholds-unused", "The thresholds are not applied", "Add --with-thresholds.")]
        )
    view = standings_view(scored_runs, metric, scored_runs[runs.index(base)] if base else None)
    operating_point = saved_point_descriptions(workspace.catalog.options, scored_runs)
    out.report(note("operating-point", sentence.removesuffix(".")) for sentence in operating_point)
    out.draw(view, form, output, [*run_set.descriptions(), *operating_point])
    if view.all(Records)[0].frame["value"].isna().all():
        raise SystemExit(1)
