"""The URL parameters of the Table page."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pathforge_core.comparison.compare import Comparison, arranged, compare
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.ranking import filtered
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.comparison.summary.arrangement import Arrangement
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.comparison.summary.cohorts import cohort_names, has_cohorts
from pathforge_core.comparison.summary.members import varying_columns
from pathforge_core.model.metric import Metric
from pathforge_core.model.options import Options
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import NONE
from pathforge_core.views.blocks.choices import Pick, Picks
from pathforge_core.views.shared.operating_point_links import OperatingPointPicks
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table.records import matching, omitted_files, study_for, usual_keys
from pathforge_core.workspace.naming import varying_settings
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun


@dataclass(frozen=True, eq=False)
class TableRequest:
    request: Request

    @cached_property
    def scored_runs(self) -> ScoredRuns:
        """The runs of every task that the metrics are for, before the filter."""
        run_set, scored_runs = self.request.run_set, self.request.scored_runs
        others = (
            scored
            for each in study_for(run_set, self.metrics)[1:]
            for scored in each.scored_at_usual_k
        )
        return matching(run_set, [*scored_runs, *others])

    @cached_property
    def task_picks(self) -> list[Pick[str]]:
        """The choice between this task and the whole study, if the folder has other tasks."""
        run_set = self.request.run_set
        titles = {"all": "All", "one": run_set.task.title, "named": "By metric"}
        if not run_set.other_runs:
            return []
        return [self.request.choices.pick("Tasks", "tasks", titles, resets=("show", "row"))]

    @property
    def run_sets(self) -> list[RunSet]:
        """The runs of each task that the table may have, the page's own first."""
        is_whole = any(pick.value != "one" for pick in self.task_picks)
        return self.request.run_set.study[: None if is_whole else 1]

    @cached_property
    def more_metrics(self) -> Picks:
        titles = {name: m.title for each in self.run_sets for name, m in each.metrics.items()}
        keys = usual_keys(
            self._operating_point_options.merged(
                metrics=self.request.run_set.catalog.options.metrics
            )
        )
        metric, titles = self.request.metric, titles | self.request.metrics_with_k()
        known = [m for each in self.run_sets for m in each.task.known(keys)]
        # If the file's metrics share one cutoff, they all follow the page's.
        usual = [m.key if len({each.k for each in known}) > 1 else m.name for m in known]
        usual = [name for name in usual if name in titles and name not in (metric.name, metric.key)]
        return self.request.choices.picks("More metrics", "show", titles, usual, "None")

    @cached_property
    def metrics(self) -> tuple[Metric, ...]:
        """The page's metric and any more. Another task has its usual one unless one is picked."""
        (own, *others), names = self.run_sets, self.more_metrics.values
        metrics = [self.request.metric]
        metrics += self.request.siblings([x for x in names if x in own.metrics or own.task.has_k])
        for other in others:
            picked = [other.metrics[name] for name in names if name in other.metrics]
            metrics += picked or (
                [] if self.task_picks[0].value == "named" else [other.usual_metric]
            )
        return tuple(metrics)

    @cached_property
    def axis_picks(self) -> tuple[Picks, Picks, Picks]:
        choices, scored_runs = self.request.choices, self.request.scored_runs
        names = (
            *varying_settings([scored.run for scored in scored_runs]),
            *(n for scored in _with_other_columns(scored_runs) for n in varying_columns(scored)),
        )
        linked = {name for axis in Axes._fields for name in choices.texts(axis)}
        constant = (n for scored in scored_runs for n in scored.run.settings if n in linked)
        options = {name: name for name in (*names, *constant)}
        return (
            choices.picks("Rows", "rows", options),
            choices.picks("Columns", "columns", options),
            choices.picks("Average over", "over", options),
        )

    @property
    def axes(self) -> Axes:
        linked = {picks.parameter: picks.values for picks in self.axis_picks}
        return Axes.of(self.request.run_set.catalog.options.merged(**linked))

    @cached_property
    def _all_runs(self) -> ScoredRuns | None:
        """The runs of all tasks, whatever the filter, or None while some are being read."""
        others = (scored for each in self.run_sets[1:] for scored in each.scored_at_usual_k)
        runs = (*self.request.scored_runs, *others)
        if not all(scored.summary.is_final for scored in runs):
            return None
        files = self.request.run_set.catalog.files
        return tuple(scored for scored in runs if files.is_in_table(scored.run))

    @cached_property
    def _cohorts(self) -> Arrangement | None:
        """The rows and columns that the filter leaves, once they are known."""
        shown = filtered(self._all_runs or (), self.request.filters[1])
        runs = tuple(each for each in shown if each.summary.is_recomputed or each.summary.saved)
        with suppress(InputError):  # The table says what is wrong.
            return arranged(runs, self.axes, self.request.run_set.catalog.aliases) if runs else None
        return None

    @cached_property
    def _operating_point_picks(self) -> OperatingPointPicks | None:
        request, all_runs = self.request, self._all_runs or ()
        if not any(each.summary.positive_class for each in filtered(all_runs, request.filters[1])):
            return None
        return OperatingPointPicks.of(request.choices, request.run_set.catalog, all_runs)

    @property
    def _operating_point_options(self) -> Options:
        with suppress(InputError):  # The table says what is wrong.
            return (
                self._operating_point_picks.options() if self._operating_point_picks else Options()
            )
        return Options()

    @cached_property
    def _reference_pick(self) -> Pick[str] | None:
        if self._cohorts is None or not has_cohorts(self._cohorts):
            return None
        titles = {NONE: "None"} | {name: name for name in cohort_names(self._cohorts)}
        usual = self.request.run_set.catalog.options.reference or NONE
        return self.request.choices.typed("Reference", "reference", titles, usual)

    @property
    def option_picks(self) -> list[Pick[str]]:
        """The controls for the operating point and the reference cohort, where those apply."""
        return list(filter(None, (*(self._operating_point_picks or ()), self._reference_pick)))

    @property
    def options(self) -> Options:
        options = (
            self._operating_point_picks.options() if self._operating_point_picks else Options()
        )
        reference = self._reference_pick.value if self._reference_pick else None
        return options.merged(reference=reference)

    def table(self) -> Comparison | None:
        """Return the table, or None while it is being computed."""
        if self._all_runs is None or not all(e.summary.is_final for e in self.scored_runs):
            return None
        run_set, where = self.request.run_set, self.request.filters[1]
        aliases, omitted = run_set.catalog.aliases, omitted_files(run_set, self.metrics)
        spec = TableSpec(self.metrics, self.axes, self.options, where, aliases, omitted)
        return run_set.executor.one(compare, self.scored_runs, spec)

    def ticked(self, comparison: Comparison) -> dict[str, str]:
        """Map the ticked rows' names to their ids in the URL, which are those of any run."""
        rows = {
            m.scored.id: row for row in comparison.grid.rows for m in comparison.grid.of_row(row)
        }
        return {rows[id]: id for id in self.request.choices.several("row", rows)}


def _with_other_columns(scored_runs: ScoredRuns) -> Iterable[ScoredRun]:
    """Keep one of the runs that share their annotations, as those have the same columns."""
    usable = (scored for scored in scored_runs if scored.summary.is_recomputed)
    return {scored.run.annotations() or scored.id: scored for scored in usable}.values()
