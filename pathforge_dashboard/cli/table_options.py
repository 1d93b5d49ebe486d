"""The arguments of ``table`` and ``export``, resolved against the opened folder."""

from typing import Any, NamedTuple, Self

import click

from pathforge_core.comparison.compare import Comparison
from pathforge_core.model.metric import Metric
from pathforge_core.model.options import Options
from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.scope import Pairs
from pathforge_core.model.text import normalize_name
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.views.shared.linked_runs import ALL_EXPERIMENTS
from pathforge_core.views.table.records import compare_all, usual_keys
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection


class TableArguments(NamedTuple):
    run_set: RunSet
    #: If there are none, each task gets its usual metric.
    metrics: list[Metric]
    options: Options

    @classmethod
    def of(
        cls, workspace: Workspace, *, average: Average | None, slices: Pairs, **given: Any
    ) -> Self:
        """Complete the options from ``dashboard.yaml``, and say how the paths are read."""
        catalog = workspace.catalog
        options = catalog.options.merged(**given)
        if keys := given["metrics"] or usual_keys(options):
            task, metrics = selection.named_metrics(keys, average, catalog.tasks)
        else:
            task, metrics = (catalog.tasks_with_results or TASKS)[0], []
        run_set = selection.run_set_of(catalog, task, slices)
        is_by_path = any(run.is_named_by_path for run in run_set.runs)
        if is_by_path and catalog.files.usual_pattern and not workspace.options.pattern:
            cause = f"Paths are read as {catalog.files.usual_pattern}"
            out.report([note("paths-read", cause, "The command layout shows more.")])
        if catalog.options.thresholds:
            out.report([note("thresholds-unused", "The thresholds are not applied")])
        return cls(run_set, metrics, options)

    def link(self) -> dict[str, list[str]]:
        """Return the parameters that open the same table on its page."""
        run_set, metrics, options = self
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

    def compare(self) -> Comparison:
        """Compare the runs. If a question is open, say where to answer it."""
        try:
            return compare_all(*self, out.with_progress)
        except InputError as error:
            problems = (each for run in self.run_set.runs for each in run.summarize().problems)
            hint = out.LAYOUT_HINT if any(each.questions for each in problems) else ""
            raise click.ClickException(out.printable(f"{error} {hint}".rstrip())) from error
