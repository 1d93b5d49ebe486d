"""A set of runs of one task, with access to their names, summaries and metric values."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError
from pathforge_core.model.run import Run
from pathforge_core.model.run_summary import RunSummary, Values
from pathforge_core.model.scope import WHOLE, Scope, format_pairs
from pathforge_core.model.task import Task
from pathforge_core.model.transform import Transform
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.executors import BlockingExecutor, Executor
from pathforge_core.sources.saved.run import SavedRun
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.columns import sample_tables
from pathforge_core.workspace.naming import Naming, naming
from pathforge_core.workspace.pictures import Pictures
from pathforge_core.workspace.scored_run import ScoredRun

_K_VALUES_AT_ONCE = 10


@dataclass(frozen=True, eq=False)
class RunSet:
    catalog: Catalog
    task: Task
    runs: tuple[Run, ...]
    scope: Scope = WHOLE
    executor: Executor = field(default_factory=BlockingExecutor)
    #: The transforms that were applied to these runs alone, after those of the catalog.
    later_transforms: tuple[Transform, ...] = ()
    #: The runs of other tasks that a table of the whole study sets beside these.
    other_runs: tuple[Run, ...] = ()

    @classmethod
    def of(
        cls, catalog: Catalog, task: Task, scope: Scope = WHOLE, executor: Executor | None = None
    ) -> Self:
        runs, others = catalog.runs_of(task), catalog.runs_beside(task)
        return cls(catalog, task, runs, scope, executor or BlockingExecutor(), other_runs=others)

    @cached_property
    def study(self) -> list[Self]:
        """This set, and one for each task of ``other_runs``."""
        by_task = {task: [run for run in self.other_runs if run.task is task] for task in TASKS}
        return [
            self,
            *(
                replace(self, task=task, runs=tuple(runs), other_runs=())
                for task, runs in by_task.items()
                if runs
            ),
        ]

    def pictures(self, run: Run) -> Pictures:
        return Pictures(run, self.catalog.location, self.catalog.options, self.catalog.raw)

    def preliminary(self, run: Run) -> ScoredRun:
        """Return one run with what is known without reading its results."""
        summary = replace(run.preliminary_summary(self.scope), is_final=False)
        return ScoredRun(run, self.name_of(run), self.scope, summary)

    def scored(self, run: Run) -> ScoredRun:
        """Wait for one run to be scored."""
        return ScoredRun(run, self.name_of(run), self.scope, run.summarize(self.scope))

    def name_of(self, run: Run) -> str:
        """Return a run's name, or its nickname if it is not in the set, like a single bin."""
        return self.names.get(run.id, run.identity.nickname)

    @cached_property
    def naming(self) -> Naming:
        """A run has one name on every page, whichever others are shown beside it."""
        return naming(self.runs, self.catalog.aliases)

    @property
    def names(self) -> dict[str, str]:
        return self.naming.names

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return dict(self.catalog.aliases)

    def display_name(self, value: str) -> str:
        """Return the alias of a setting's value, or the value itself."""
        return self._aliases.get(value, value)

    def scored_runs(self, metric: Metric | None = None) -> tuple[ScoredRun, ...]:
        """Return the scored runs. Any that the executor has not finished get a preliminary summary.

        If ``metric`` is given, all metrics are computed at the neighbouring cutoffs while each
        run is in memory, so that changing the metric or k needs no further scoring.
        """
        first = metric.k - (metric.k - 1) % _K_VALUES_AT_ONCE if metric and metric.k else 0
        k_values = range(first, first + (_K_VALUES_AT_ONCE if first else 1)) if metric else range(0)
        calls = [(run.without_path_settings, self.scope, k_values) for run in self.runs]
        results = self.executor.each(_scored, calls)
        return tuple(
            ScoredRun(
                run,
                self.names[run.id],
                self.scope,
                *(result or (run.preliminary_summary(self.scope), {})),
            )
            for run, result in zip(self.runs, results, strict=True)
        )

    @cached_property
    def scored_at_usual_k(self) -> tuple[ScoredRun, ...]:
        """The runs scored at the default cutoff, which a page is most likely to request."""
        return self.scored_runs(self.task.usual)

    @property
    def depth(self) -> int:
        return max((scored.summary.depth for scored in self.scored_at_usual_k), default=0)

    def experiments(self) -> dict[str, Self]:
        """Split the runs by benchmark, study or plan, those with the most results first."""
        members: dict[str, list[Run]] = {}
        for run in self.runs:
            members.setdefault(run.experiment, []).append(run)
        if len(members) < 2:
            return {next(iter(members), ""): self}
        order = sorted(members, key=lambda at: -sum(bool(r.saved_values()) for r in members[at]))
        return {name: replace(self, runs=tuple(members[name])) for name in order}

    @property
    def transforms(self) -> tuple[Transform, ...]:
        return (*self.catalog.transforms, *self.later_transforms)

    def then(self, transform: Transform) -> Self:
        """Apply one more transform to just these runs."""
        runs, others = (tuple(transform.apply(each)) for each in (self.runs, self.other_runs))
        later = (*self.later_transforms, transform)
        return replace(self, runs=runs, other_runs=others, later_transforms=later)

    @cached_property
    def id_of_source(self) -> dict[str, str]:
        """A mapping from each source run's id to the id of the run in this set that contains it."""
        return {id: run.id for run in (*self.runs, *self.other_runs) for id in run.source_ids}

    def descriptions(self) -> list[str]:
        """Return a sentence for each transform that affects these runs, and the subgroup."""
        applied = (each for each in self.transforms if any(map(each.applies_to, self.runs)))
        subgroup = f"Only samples with {format_pairs(self.scope.slices)} are scored."
        sentences = [*(each.describe() for each in applied), subgroup if self.scope.slices else ""]
        return list(filter(None, sentences))

    @property
    def pages(self) -> tuple[str, ...]:
        """The task's pages, and Counts for a plankton season."""
        has_seasons = any(map(self.catalog.is_season, self.runs))
        return (*self.task.pages, "counts") if has_seasons else self.task.pages

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        """The task's metrics or, if it recomputes none, the objectives and saved metrics."""
        are_saved = not self.task.has_samples or all(isinstance(r, SavedRun) for r in self.runs)
        has_any = any(run.saved_values() or run.objective() for run in self.runs)
        if not (are_saved and has_any) or self.task.has_k:
            return self.task.metrics
        objectives = {each.name: each for run in self.runs if (each := run.objective())}
        saved = {name for run in self.runs for name in run.saved_values()}
        return objectives | {
            name: each for name, each in self.task.metrics.items() if name in saved
        }

    @cached_property
    def usual_metric(self) -> Metric:
        """The default metric: that of ``dashboard.yaml``, the objective, or the task's default.

        If nothing can be recomputed, a metric that was saved is used.
        """
        for metric in self.task.known(self.catalog.options.metrics):
            if metric.name in self.metrics:
                return metric
        if self.runs and (objective := self.runs[0].objective()):
            return objective
        task = self.task
        usual = task.usual.at(min(self.depth, task.usual_k) or task.usual_k)
        lacks_labels = any(run.annotations() for run in self.runs) and not sample_tables(self.runs)
        if not lacks_labels and not any(isinstance(run, SavedRun) for run in self.runs):
            return usual
        # A few blank values change neither the candidates nor their order.
        by_run = sorted(
            (scored.summary.saved for scored in self.scored_at_usual_k), key=len, reverse=True
        )
        times = Counter(key for own in by_run for key in own)
        saved = task.known(
            key for key in times if lacks_labels or 2 * times[key] >= max(times.values())
        )
        leading = [metric for metric in saved if metric.name == "auroc"]
        return (leading or saved)[0] if saved and usual not in saved else usual


@cached
def _scored(run: Run, scope: Scope, k_values: range) -> tuple[RunSummary, Values]:
    if not (summary := run.summarize(scope)).is_recomputed or not k_values:
        return summary, {}
    try:
        return summary, run.values(tuple(run.task.metrics), k_values, scope)
    except InputError as error:
        return RunSummary(
            "unreadable", summary.comparability, (*summary.problems, error.problem)
        ), {}
