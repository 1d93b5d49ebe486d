"""The runs under a location at one moment."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pathforge_core.formats.class_map import ClassMap
from pathforge_core.formats.path_pattern import PathPattern
from pathforge_core.model.options import Options
from pathforge_core.model.problem import Problem, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.task import Task
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.location import Location
from pathforge_core.tasks.raw_files import RawFiles
from pathforge_core.tasks.source import Listing, Search, Source
from pathforge_core.workspace.class_maps import class_map_of
from pathforge_core.workspace.layout import PathLayout, laid_out
from pathforge_core.workspace.location import EXPECTED
from pathforge_core.workspace.naming import Aliases, checked_aliases
from pathforge_core.workspace.sources import SOURCES, TASKS
from pathforge_core.workspace.walk import walk

#: Folders that can be huge and never hold a run.
_BULKY = ("thumbnails", "artifacts", "slides", "checkpoints", "lightning_logs", "node_modules")
_PACKAGES = ("site-packages", "dist-packages")


@dataclass(frozen=True, slots=True)
class Catalog:
    """Two catalogs are equal when nothing changed between them."""

    name: str
    location: Location
    options: Options
    runs: tuple[Run, ...]
    #: Other tasks' views of some of those runs.
    derived_runs: tuple[Run, ...]
    problems: tuple[Problem, ...]
    #: The files outside any run that each source's audit reads.
    audited: tuple[tuple[Source, tuple[Stamped, ...]], ...]
    is_synthetic: bool
    aliases: Aliases
    layout: PathLayout
    #: The runs and facets before their paths gave them settings.
    found: tuple[Run, ...] = field(compare=False)
    #: The runs that can be counted.
    series: tuple[Run, ...]
    raw: Mapping[str, RawFiles] = field(hash=False)
    class_map: ClassMap | None

    @property
    def tasks(self) -> list[Task]:
        present = {run.task for run in self.runs}
        return [task for task in TASKS if task in present]

    def counted(self) -> tuple[Run, ...]:
        """Return the series, or say that there is none."""
        if not self.series:
            raise refuse(
                "There is nothing to count here",
                "Counts need an IFCB classifier's file for each bin, named after it, or WHOI's "
                "summary_allTB.",
            )
        return self.series

    def check_groups(self) -> None:
        """Refuse a class map that leaves its column open, where there is no page to ask on."""
        if self.class_map and not self.class_map.usual:
            raise self.class_map.open_question()

    def runs_of(self, task: Task) -> tuple[Run, ...]:
        """Facets stand in for a task that has no run of its own."""
        own = tuple(run for run in self.runs if run.task is task)
        return own or tuple(run for run in self.derived_runs if run.task is task)


def scan(name: str, location: Location, options: Options) -> Catalog:
    said, folder, _ = location.dashboard_file()
    pattern = PathPattern.of(options.pattern) if options.pattern else said.pattern
    search, problems = Search(location, options, pattern), list[Problem]()
    class_map = class_map_of(location, options)
    for listing in walk(options.raw_dir.absolute(), problems) if options.raw_dir else ():
        search.raw_paths += (listing.path / name for name in listing.files)
    # The user's own tables are no predictions, wherever they lie.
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
        found = list(source.find(search, listings))
        search.runs += (each for each in found if isinstance(each, Run))
        problems += (each for each in found if isinstance(each, Problem))
        audited.append((source, tuple(each for each in found if isinstance(each, Stamped))))
    bare = tuple(sorted(search.runs, key=lambda run: run.path))
    everything, layout = laid_out(bare, pattern, folder)
    runs = [run for run in everything if not run.identity.derived_from]
    aliases, doubts = checked_aliases(
        said.names, everything, folder / said.file_name, are_all_runs=location.is_whole_folder
    )
    problems += (*doubts, *layout.problems)
    if not runs:
        problems.append(Problem("No run was found here", EXPECTED, file=location.root.name))
    projects = {*search.projects, *(run.project for run in runs)}
    catalog = Catalog(
        name,
        location,
        options,
        tuple(runs),
        tuple(run for run in everything if run.identity.derived_from),
        tuple(problem.placed(location.base) for problem in problems),
        tuple(audited),
        is_synthetic=any(search.info(project).synthetic for project in projects),
        aliases=aliases,
        layout=layout,
        found=bare,
        series=tuple(search.series),
        raw=search.raw,
        class_map=class_map,
    )
    return _grouped(catalog, class_map.usual) if class_map and class_map.usual else catalog


@cached
def with_groups(catalog: Catalog, column: str) -> Catalog:
    """Group the labels by another column of the class map; or, with none, not at all."""
    return _grouped(catalog, column)


def _grouped(catalog: Catalog, column: str) -> Catalog:
    groups = catalog.class_map.pairs(column) if catalog.class_map and column else ()

    def each(runs: Sequence[Run]) -> tuple[Run, ...]:
        return tuple(replace(run, groups=groups) for run in runs)

    runs, derived_runs, found, series = map(
        each, (catalog.runs, catalog.derived_runs, catalog.found, catalog.series)
    )
    return replace(catalog, runs=runs, derived_runs=derived_runs, found=found, series=series)


@cached
def with_pattern(catalog: Catalog, text: str) -> Catalog:
    """Read the same files' paths by another pattern. Raise ``InputError`` if it is none."""
    everything, layout = laid_out(catalog.found, PathPattern.of(text), catalog.location.base)
    others = (problem for problem in catalog.problems if problem not in catalog.layout.problems)
    return replace(
        catalog,
        runs=tuple(run for run in everything if not run.identity.derived_from),
        derived_runs=tuple(run for run in everything if run.identity.derived_from),
        problems=(*others, *layout.problems),
        layout=layout,
    )


def find(name: str, runs: Sequence[Run]) -> Run:
    """Return the run with this id, or the only one with this path, folder name or hash."""
    matches = _called(name, runs) or _called(name, [part for run in runs for part in run.parts()])
    if len(matches) == 1:
        return matches[0]
    cause = f"{'Several runs are' if matches else 'No run is'} called {name!r}; the ids are"
    raise refuse(cause, "Give one of them.", found=(run.id for run in matches or runs))


def _called(name: str, runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if name in (run.id, run.path, run.identity.whole or run.id)] or [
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
