"""The runs under a location at one moment."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pathforge_core.formats.class_map import ClassMap
from pathforge_core.formats.dashboard_file import FILE_NAMES
from pathforge_core.model.options import Options
from pathforge_core.model.problem import Problem, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.task import Task
from pathforge_core.model.transform import Transform
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named
from pathforge_core.sources.location import Location
from pathforge_core.sources.raw_files import RawFiles
from pathforge_core.sources.saved.run import SummaryRow
from pathforge_core.tasks.all_tasks import PREDICTION_TASKS, TASKS
from pathforge_core.transforms.pipeline import apply_all, pipeline
from pathforge_core.workspace.laid_out import LaidOutFiles
from pathforge_core.workspace.location import EXPECTED
from pathforge_core.workspace.naming import Aliases


@dataclass(frozen=True)
class Catalog:
    """The result of a scan, and the transforms to apply to it. Equal catalogs give equal runs."""

    name: str
    location: Location
    #: Those of ``dashboard.yaml``, overridden by the given ones.
    options: Options
    #: The runs and the series as the sources gave them, before any transform.
    found: tuple[Run, ...]
    found_series: tuple[Run, ...]
    files: LaidOutFiles
    #: Problems with the folder as a whole, and with files that make no run.
    scan_problems: tuple[Problem, ...]
    #: The files outside any run that ``audit_benchmarks`` reads, so that a change is noticed.
    audited: tuple[Stamped, ...]
    is_synthetic: bool
    raw: Mapping[str, RawFiles] = field(hash=False)
    class_map: ClassMap | None
    #: The options that the transforms follow. A link can override those of ``options``.
    in_effect: Options
    aliases: Aliases = ()

    @cached_property
    def transforms(self) -> tuple[Transform, ...]:
        return pipeline(self.in_effect, self.class_map, self.options.positive_class)

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return tuple(apply_all(self.transforms, self.found))

    @cached_property
    def series(self) -> tuple[Run, ...]:
        """The runs that can be counted."""
        return tuple(apply_all(self.transforms, self.found_series))

    @property
    def problems(self) -> tuple[Problem, ...]:
        problems = [*self.scan_problems, *self.files.table_problems]
        if not self.runs:
            questions = [problem for problem in problems if problem.questions]
            nothing = Problem(
                "no-runs", "No run was found here", EXPECTED, file=self.location.root.name
            )
            last = replace(questions[0], severity="error") if questions else nothing
            problems = [*(problem for problem in problems if problem not in questions[:1]), last]
        return tuple(problem.placed(self.location.base) for problem in problems)

    def option_files(self) -> list[Stamped]:
        """Return the files that the options name, and ``dashboard.yaml``."""
        given = (path for _, path in self.options if isinstance(path, Path))
        files = [stamp(path.absolute()) for path in given]
        return [*files, stamp_named(self.files.folder, *FILE_NAMES)]

    def unlisted_runs(self, is_wanted: Callable[[Run], bool]) -> list[Run]:
        """Return some of the runs that only an id opens, such as the single bins of a season."""
        parts = (part for run in self.found for part in run.unlisted_runs())
        return apply_all(self.transforms, list(filter(is_wanted, parts)))

    @property
    def tasks(self) -> list[Task]:
        present = {run.task for run in self.runs}
        return [task for task in TASKS if task in present]

    @cached_property
    def tasks_with_results(self) -> list[Task]:
        """The tasks. Those of a summary's rows come first, as other files could not be scored."""
        saved = {run.task for run in self.runs if isinstance(run, SummaryRow)}
        return sorted(self.tasks, key=lambda task: bool(saved) and task not in saved)

    def is_season(self, run: Run) -> bool:
        """Return whether a run is a series of bins, or the single bin of a one-bin series."""
        return any(
            run.id == series.id or (len(series.files) == 1 and run.files[:1] == series.files)
            for series in self.found_series
        )

    def counted(self) -> tuple[Run, ...]:
        """Return the series, or raise ``InputError`` if there are none."""
        if not self.series:
            raise refuse(
                "nothing-to-count",
                "There is nothing to count here",
                "Counts need an IFCB classifier's file for each bin, named after it, or WHOI's "
                "summary_allTB.",
            )
        return self.series

    def check_groups(self) -> None:
        """Raise ``InputError`` if the class map's group column is ambiguous. Pages ask instead."""
        if self.class_map and not self.class_map.usual:
            raise self.class_map.open_question()

    def runs_beside(self, task: Task) -> tuple[Run, ...]:
        """Return the runs of the other tasks that can share a table with this one."""
        others = set(PREDICTION_TASKS) - {task} if task in PREDICTION_TASKS else ()
        return tuple(run for run in self.runs if run.task in others and not self.is_season(run))

    def runs_of(self, task: Task) -> tuple[Run, ...]:
        return tuple(run for run in self.runs if run.task is task)


def with_transforms(catalog: Catalog, options: Options) -> Catalog:
    """Return the same files under other transforms, without scanning them again."""
    return catalog if options == catalog.in_effect else _with_transforms(catalog, options)


@cached
def _with_transforms(catalog: Catalog, options: Options) -> Catalog:
    return replace(catalog, in_effect=options)


def find(name: str, runs: Sequence[Run], task: Task | None = None) -> Run:
    """Return the run with this id, or the only one with this path, folder name or hash.

    If there is none, the runs' unlisted ones are searched: all, or those of ``task``.
    """
    unlisted = (part for run in runs for part in run.unlisted_runs() if task in (None, part.task))
    matches = _runs_named(name, runs) or _runs_named(name, list(unlisted))
    if len(matches) == 1:
        return matches[0]
    cause = f"{'Several runs are' if matches else 'No run is'} called {name!r}; the ids are"
    raise refuse(
        "unknown-run", cause, "Give one of them.", found=(run.id for run in matches or runs)
    )


def _runs_named(name: str, runs: Sequence[Run]) -> list[Run]:
    def handles(run: Run) -> Iterator[str]:
        for each in (run, *run.sources):
            yield from (each.id, each.path, each.identity.whole or each.id)

    return [run for run in runs if name in handles(run)] or [
        run for run in runs if run.identity.nickname in (name, f"run_{name}")
    ]
