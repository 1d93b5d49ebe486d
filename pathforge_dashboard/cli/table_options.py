"""The options that shape the paper's table."""

from typing import TYPE_CHECKING, NamedTuple, Self

import click

from pathforge_core.model.metric import Metric
from pathforge_core.model.options import TableOptions
from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.scope import Pairs
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.cli import output as out
from pathforge_dashboard.cli import selection
from pathforge_dashboard.cli.options import AVERAGE, SLICES, Command, MetricName, with_parameters

if TYPE_CHECKING:
    from pathforge_core.comparison.compare import Comparison
    from pathforge_core.comparison.summary.axes import Axes
    from pathforge_core.workspace.run_set import RunSet

_OPTIONS = (
    click.option(
        "-m",
        "--metric",
        "keys",
        type=MetricName(),
        multiple=True,
        help="A metric, such as auroc or map_at_5. Repeat it for sub-columns or for other tasks.",
    ),
    click.option(
        "--rows", metavar="SETTING", multiple=True, help="A setting for the rows; repeatable."
    ),
    click.option(
        "--columns", metavar="SETTING", multiple=True, help="A setting for the columns; repeatable."
    ),
    click.option(
        "--over",
        metavar="SETTING",
        multiple=True,
        help="A setting to average over, besides folds and seeds; repeatable.",
    ),
    click.option(
        "--operating-point",
        metavar="RULE",
        help="For two classes: sensitivity=X, specificity=X, youden, or a fixed cut-off.",
    ),
    click.option("--fit-on", metavar="COHORT", help="The cohort on which the cut-off is fitted."),
    click.option(
        "--reference", metavar="COHORT", help="Add each other cohort's difference from this one."
    ),
    click.option(
        "--by",
        metavar="COLUMN[:CUT,CUT]",
        multiple=True,
        help="Add subgroups by this column; repeatable. Numbers are cut at their tertiles, unless "
        "cuts are given.",
    ),
    AVERAGE,
    SLICES,
)


def shapes_table(command: Command) -> Command:
    """Add the options that ``TableArguments.of`` takes."""
    return with_parameters(command, _OPTIONS)


class TableArguments(NamedTuple):
    run_set: "RunSet"
    #: If there are none, each task gets its usual metric.
    metrics: list[Metric]
    axes: "Axes"
    options: TableOptions

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        *,
        keys: tuple[str, ...],
        rows: tuple[str, ...],
        columns: tuple[str, ...],
        over: tuple[str, ...],
        operating_point: str | None,
        fit_on: str | None,
        reference: str | None,
        by: tuple[str, ...],
        average: Average | None,
        slices: Pairs,
    ) -> Self:
        """Complete the options from ``dashboard.yaml``, and say how the paths are read."""
        from pathforge_core.comparison.summary.axes import Axes
        from pathforge_core.views.table.records import usual_keys

        catalog = workspace.catalog
        options = catalog.table_options.overridden(operating_point, fit_on, reference, by)
        keys = keys or usual_keys(catalog, options)
        task, metrics = selection.named_metrics(keys, average, catalog)
        run_set = selection.run_set_of(catalog, task, slices)
        is_by_path = any(run.is_named_by_path for run in run_set.runs)
        if (
            is_by_path
            and (pattern := catalog.files.usual_pattern)
            and not workspace.options.pattern
        ):
            out.report([note(f"Paths are read as {pattern}", "The command layout shows more.")])
        if workspace.options.thresholds:
            out.report([note("The thresholds are not applied")])
        return cls(run_set, metrics, Axes.typed(rows, columns, over), options)

    def compare(self) -> "Comparison":
        """Compare the runs. If a question is open, say where to answer it."""
        from pathforge_core.views.table.records import compare_all

        try:
            return compare_all(*self, out.with_progress)
        except InputError as error:
            problems = (each for run in self.run_set.runs for each in run.summarize().problems)
            hint = out.LAYOUT_HINT if any(each.questions for each in problems) else ""
            raise click.ClickException(out.printable(f"{error} {hint}".rstrip())) from error
