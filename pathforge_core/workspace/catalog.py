"""The runs under a location at one moment."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pathforge_core.formats.class_map import ClassMap, read_class_map
from pathforge_core.formats.dashboard_file import FILE_NAMES
from pathforge_core.formats.path_pattern import PathPattern
from pathforge_core.formats.project_files import METHODS, PROVENANCE
from pathforge_core.model.options import Options, TableOptions
from pathforge_core.model.problem import Problem, refuse, warn
from pathforge_core.model.run import Run
from pathforge_core.model.scope import WHOLE
from pathforge_core.model.task import Task
from pathforge_core.model.transform import Transform
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_named
from pathforge_core.tasks.all_tasks import PREDICTION_TASKS, TASKS
from pathforge_core.tasks.location import Location
from pathforge_core.tasks.raw_files import RawFiles
from pathforge_core.tasks.saved.run import SummaryRow
from pathforge_core.tasks.source import Listing, Search, Source
from pathforge_core.tasks.trained.task import TRAINED
from pathforge_core.transforms.paths import PathLayout, SettingsFromPaths
from pathforge_core.transforms.pipeline import TransformOptions, apply_all, pipeline
from pathforge_core.workspace.location import EXPECTED
from pathforge_core.workspace.naming import Aliases, checked_aliases
from pathforge_core.workspace.sources import SOURCES
from pathforge_core.workspace.walk import walk

#: Folders that can be huge and never hold a run.
_BULKY = ("thumbnails", "artifacts", "slides", "checkpoints", "lightning_logs", "node_modules")
#: Earlier releases knew these only for trained models, so they still mean those that saved them.
_FIRST_FOR_TRAINED = ("balanced_accuracy", "mae", "rmse", "r2", "c_index")
_PACKAGES = ("site-packages", "dist-packages")


@dataclass(frozen=True)
class Catalog:
    """The result of a scan, and the transforms to apply to it. Equal catalogs give equal runs."""

    name: str
    location: Location
    options: Options
    #: The runs and the series as the sources gave them, before any transform.
    found: tuple[Run, ...]
    found_series: tuple[Run, ...]
    #: Problems with the folder as a whole, other than those with path patterns.
    scan_problems: tuple[Problem, ...]
    #: The files outside any run that each source's audit reads.
    audited: tuple[tuple[Source, tuple[Stamped, ...]], ...]
    is_synthetic: bool
    raw: Mapping[str, RawFiles] = field(hash=False)
    class_map: ClassMap | None
    transform_options: TransformOptions
    aliases: Aliases = ()
    #: What ``dashboard.yaml`` asks of the table.
    table_options: TableOptions = field(default_factory=TableOptions)
    table_metrics: tuple[str, ...] = ()

    @cached_property
    def transforms(self) -> tuple[Transform, ...]:
        return pipeline(self.transform_options, self.class_map)

    @cached_property
    def _transformed(self) -> tuple[list[Run], PathLayout]:
        paths, *others = self.transforms
        assert isinstance(paths, SettingsFromPaths)
        runs, layout = paths.apply_and_explain(self.found)
        return apply_all(others, runs), layout

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        return tuple(run for run in self._transformed[0] if not run.identity.derived_from)

    @cached_property
    def derived_runs(self) -> tuple[Run, ...]:
        """Runs that show another run under a second task. Only a link or a name opens them."""
        return tuple(run for run in self._transformed[0] if run.identity.derived_from)

    @cached_property
    def series(self) -> tuple[Run, ...]:
        """The runs that can be counted."""
        return tuple(self.transform_unlisted(self.found_series))

    @property
    def layout(self) -> PathLayout:
        return self._transformed[1]

    @property
    def problems(self) -> tuple[Problem, ...]:
        problems = [*self.scan_problems, *self.layout.problems]
        if not self.runs:
            problems.append(
                Problem("No run was found here", EXPECTED, file=self.location.root.name)
            )
        return tuple(problem.placed(self.location.base) for problem in problems)

    def option_files(self) -> list[Stamped]:
        """Return the files that the options name, ``dashboard.yaml``, and its class map."""
        given = (path for path in astuple(self.options) if isinstance(path, Path))
        files = [stamp(path.absolute()) for path in given]
        files.append(stamp_named(self.transform_options.folder, *FILE_NAMES))
        files += [stamp(self.class_map.file)] if self.class_map else []
        return files

    def transform_unlisted(self, runs: Sequence[Run]) -> list[Run]:
        """Transform runs whose paths hold no settings, such as the single bins of a season."""
        return apply_all(self.transforms[1:], runs)

    @property
    def tasks(self) -> list[Task]:
        present = {run.task for run in self.runs}
        return [task for task in TASKS if task in present]

    @cached_property
    def tasks_with_results(self) -> list[Task]:
        """The tasks. Those of a summary's rows come first, as other files could not be scored."""
        saved = {run.task for run in self.runs if isinstance(run, SummaryRow)}
        return sorted(self.tasks, key=lambda task: bool(saved) and task not in saved)

    def tasks_for(self, metric_key: str) -> list[Task]:
        """Order the tasks by which of them a metric's name means, if several have that metric."""
        name = metric_key.strip().lower()
        runs = self.runs_of(TRAINED) if name in _FIRST_FOR_TRAINED else ()
        is_trained = any(name in run.preliminary_summary(WHOLE).saved for run in runs)
        return sorted(self.tasks, key=lambda task: (task is TRAINED) != is_trained)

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
                "There is nothing to count here",
                "Counts need an IFCB classifier's file for each bin, named after it, or WHOI's "
                "summary_allTB.",
            )
        return self.series

    def about_operating_point(self) -> list[Problem]:
        """Say, for results that are at the top class, that ``dashboard.yaml`` asks otherwise."""
        cause = "These figures are at the top class, not at the operating point of dashboard.yaml"
        problem = warn(cause, "The table and the pages are at the operating point.")
        return [problem] if self.table_options.operating_point else []

    def check_groups(self) -> None:
        """Raise ``InputError`` if the class map's group column is ambiguous. Pages ask instead."""
        if self.class_map and not self.class_map.usual:
            raise self.class_map.open_question()

    def runs_beside(self, task: Task) -> tuple[Run, ...]:
        """Return the runs of the other tasks that can share a table with this one."""
        others = set(PREDICTION_TASKS) - {task} if task in PREDICTION_TASKS else ()
        return tuple(run for run in self.runs if run.task in others and not self.is_season(run))

    def runs_of(self, task: Task) -> tuple[Run, ...]:
        """Return a task's runs, or its derived runs if it has no others."""
        runs = tuple(run for run in self.runs if run.task is task)
        return runs or tuple(run for run in self.derived_runs if run.task is task)


def scan(name: str, location: Location, options: Options) -> Catalog:
    dashboard, folder, _ = location.dashboard_file()
    pattern = PathPattern.of(options.pattern) if options.pattern else dashboard.pattern
    search, problems = Search(location, options, pattern), list[Problem]()
    class_map = _class_map(location, options)
    if options.reduce and not (options.level or dashboard.level):
        problems.append(warn("--reduce has no effect without a level", "Give --level too."))
    for listing in walk(options.raw_dir.absolute(), problems) if options.raw_dir else ():
        search.raw_paths += (listing.path / name for name in listing.files)
    # The given annotations and class map are never predictions, wherever they lie.
    given = {
        os.path.abspath(path)
        for path in (options.annotations, class_map and class_map.file)
        if path
    }
    claimed: dict[Source, list[Listing]] = {source: [] for source in SOURCES}
    for listing in _listings(search, problems):
        if given:
            listing.files = [
                name for name in listing.files if str(listing.path / name) not in given
            ]
        for source in SOURCES:
            if taken := source.takes(listing):
                claimed[source].append(replace(listing, files=taken))
                listing.files = [name for name in listing.files if name not in taken]
                if listing.only:
                    break
            elif source.claims(listing):
                claimed[source].append(listing)
                search.is_organised = True
                if not listing.only and (left := source.leaves(listing)):
                    search.loose.append(replace(listing, files=left))
                if not source.descends:
                    listing.folders.clear()
                break
        else:
            search.loose.append(listing)
    audited = []
    for source, listings in claimed.items():
        results = list(source.find(search, listings))
        search.runs += (each for each in results if isinstance(each, Run))
        problems += (each for each in results if isinstance(each, Problem))
        audited.append((source, tuple(each for each in results if isinstance(each, Stamped))))
    problems += search.passed_over_notes()
    if unknown := [key for key in dashboard.metrics if not any(t.known([key]) for t in TASKS)]:
        cause = f"{dashboard.file_name} names metrics that do not exist"
        problems.append(warn(cause, "They are left out of the table.", found=unknown))
    projects = {*search.projects, *(run.project for run in search.runs)}
    catalog = Catalog(
        name,
        location,
        options,
        found=tuple(sorted(search.runs, key=lambda run: run.path)),
        found_series=tuple(search.series),
        scan_problems=tuple(problems),
        audited=tuple(audited),
        is_synthetic=any(search.info(project).synthetic for project in projects),
        raw=search.raw,
        class_map=class_map,
        table_options=dashboard.table_options,
        table_metrics=tuple(key for key in dashboard.metrics if key not in unknown),
        transform_options=TransformOptions(
            folder,
            pattern,
            ignored_labels=options.ignore_labels,
            group_column=class_map.usual if class_map else "",
            positive_class=options.positive_class or "",
            level=options.level or dashboard.level,
            reduce=options.reduce or dashboard.reduce,
            combine_folds=(
                dashboard.combine_folds if options.combine_folds is None else options.combine_folds
            ),
        ),
    )
    if not dashboard.names:
        return catalog
    named = catalog.transforms[0].apply(catalog.found)
    aliases, alias_problems = checked_aliases(
        dashboard.names, named, folder / dashboard.file_name, are_all_runs=location.is_whole_folder
    )
    return replace(catalog, aliases=aliases, scan_problems=(*problems, *alias_problems))


def with_transforms(catalog: Catalog, options: TransformOptions) -> Catalog:
    """Return the same files under other transforms, without scanning them again."""
    return catalog if options == catalog.transform_options else _with_transforms(catalog, options)


@cached
def _with_transforms(catalog: Catalog, options: TransformOptions) -> Catalog:
    return replace(catalog, transform_options=options)


def find(name: str, runs: Sequence[Run]) -> Run:
    """Return the run with this id, or the only one with this path, folder name or hash."""
    matches = _runs_named(name, runs) or _runs_named(
        name, [unlisted for run in runs for unlisted in run.unlisted_runs()]
    )
    if len(matches) == 1:
        return matches[0]
    cause = f"{'Several runs are' if matches else 'No run is'} called {name!r}; the ids are"
    raise refuse(cause, "Give one of them.", found=(run.id for run in matches or runs))


def _runs_named(name: str, runs: Sequence[Run]) -> list[Run]:
    def handles(run: Run) -> Iterator[str]:
        for each in (run, *run.sources):
            yield from (each.id, each.path, each.identity.whole or each.id)

    return [run for run in runs if name in handles(run)] or [
        run for run in runs if run.identity.nickname in (name, f"run_{name}")
    ]


def _listings(search: Search, problems: list[Problem]) -> Iterator[Listing]:
    for start in search.location.starts():
        if not start.is_dir():
            beside = next(walk(start.parent, []), None)
            yield Listing(start.parent, 0, beside.files if beside else [], [], only=start.name)
            continue
        for listing in walk(start, problems):
            if listing.depth and _is_environment(listing):
                listing.folders.clear()
                cause = "This is a Python environment, and is not searched"
                problems.append(
                    Problem(cause, "Keep results outside it.", "note", str(listing.path))
                )
                continue
            if listing.depth and listing.holds(METHODS) and listing.holds(PROVENANCE):
                continue  # An export's tables are no results.
            if listing.holds("project.json", "benchmark_results.csv"):
                search.projects.append(listing.path)
                search.is_organised = True
                problems += _without_inference(listing)
            folders = (name for name in listing.folders if not name.startswith("vis_"))
            listing.folders[:] = [name for name in folders if name not in _BULKY]
            yield listing


def _is_environment(listing: Listing) -> bool:
    is_marked = listing.holds("pyvenv.cfg") or "conda-meta" in listing.folders
    return is_marked or listing.path.name in _PACKAGES


def _without_inference(project: Listing) -> Iterator[Problem]:
    if "inference" in project.folders:
        project.folders.remove("inference")
        cause = "Inference results are not benchmark runs, and are not listed"
        remedy = "To look at one, give its folder as PATH."
        yield Problem(cause, remedy, "note", str(project.path / "inference"))


def _class_map(location: Location, options: Options) -> ClassMap | None:
    """Load the class map that the options or ``dashboard.yaml`` name, if there is one."""
    dashboard, folder, _ = location.dashboard_file()
    file, classes, groups = ("", "", "") if options.class_map else dashboard.class_map
    if not (path := options.class_map or (folder / file if file else None)):
        return None
    columns = options.class_column or classes, options.group_column or groups
    return _load_class_map(stamp(path.absolute()), *columns)


@cached
def _load_class_map(file: Stamped, class_column: str, group_column: str) -> ClassMap:
    return read_class_map(file.path, class_column, group_column)
