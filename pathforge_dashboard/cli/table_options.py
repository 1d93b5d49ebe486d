"""The arguments of ``table`` and ``export``, resolved against the opened folder."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import click

from pathforge_core.model.metric import Metric
from pathforge_core.model.options import Options
from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.scope import Pairs
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection

if TYPE_CHECKING:
    from pathforge_core.comparison.compare import Comparison
    from pathforge_core.workspace.run_set import RunSet


class TableArguments(NamedTuple):
    run_set: "RunSet"
    #: If there are none, each task gets its usual metric.
    metrics: list[Metric]
    options: Options

    @classmethod
    def of(
        cls, workspace: Workspace, *, average: Average | None, slices: Pairs, **given: Any
    ) -> Self:
        """Complete the options from ``dashboard.yaml``, and say how the paths are read."""
        from pathforge_core.views.table.records import usual_keys

        catalog = workspace.catalog
        options = catalog.options.merged(**given)
        keys = given["metrics"] or usual_keys(options)
        task, metrics = selection.named_metrics(keys, average, catalog)
        run_set = selection.run_set_of(catalog, task, slices)
        is_by_path = any(run.is_named_by_path for run in run_set.runs)
        if (
            is_by_path
            and (pattern := catalog.files.usual_pattern)
            and not workspace.options.pattern
        ):
            out.report(
                [
                    note(
                        "paths-read",
                        f"Paths are read as {pattern}",
                        "The command layout shows more.",
                    )
                ]
            )
        if workspace.catalog.options.thresholds:
            out.report([note("thresholds-unused", "The thresholds are not applied")])
        return cls(run_set, metrics, options)

    def compare(self) -> "Comparison":
        """Compare the runs. If a question is open, say where to answer it."""
        from pathforge_core.views.table.records import compare_all

        try:
            return compare_all(*self, out.with_progress)
        except InputError as error:
            problems = (each for run in self.run_set.runs for each in run.summarize().problems)
            hint = out.LAYOUT_HINT if any(each.questions for each in problems) else ""
            raise click.ClickException(out.printable(f"{error} {hint}".rstrip())) from error
