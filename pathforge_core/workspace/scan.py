"""Searching a folder: sources take their tools' files, and the layout reads the others."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pathforge_core.formats.class_map import read_class_map
from pathforge_core.formats.project_files import METHODS, PROVENANCE
from pathforge_core.inference.folder import infer_layout
from pathforge_core.inference.given import Given
from pathforge_core.model.options import Options
from pathforge_core.model.problem import Problem, note, warn
from pathforge_core.model.rule import Rule
from pathforge_core.model.run import Run
from pathforge_core.runtime.cache import cached, read_cached
from pathforge_core.runtime.stamp import stamp_given
from pathforge_core.sources.by_layout import layout_files, read_layout, with_settings
from pathforge_core.sources.location import CLASSIFIER_FOLDER, Location
from pathforge_core.sources.retrieval.source import benchmark_logs
from pathforge_core.sources.saved.run import SummaryRow
from pathforge_core.sources.source import Listing, Search, Source
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.laid_out import LaidOutFiles
from pathforge_core.workspace.location import check_paths
from pathforge_core.workspace.naming import checked_aliases
from pathforge_core.workspace.sources import SOURCES
from pathforge_core.workspace.walk import walk

#: The folders in which a PathForge project keeps pictures, features and checkpoints.
_BULKY = ("thumbnails", "artifacts", "slides", "checkpoints", "lightning_logs")
_PACKAGES = ("site-packages", "dist-packages", "node_modules")

#: The files and folders that are not looked at, with what each is.
_Skipped = list[tuple[Path, str]]


def scan(
    name: str,
    location: Location,
    given_options: Options,
    linked: Sequence[Rule] = (),
    pattern: str = "",
) -> Catalog:
    """``linked`` and ``pattern`` are a link's, and override the options."""
    dashboard, folder, error = location.dashboard_file()
    options = dashboard.options.merged(**given_options.given())
    check_paths(options)
    search, problems = Search(location, options), list(dashboard.problems)
    map_columns = options.class_column, options.group_column
    map_file = stamp_given(options.class_map)
    class_map = map_file and read_cached(read_class_map, map_file, *map_columns)
    if options.reduce and not (options.level or dashboard.options.reduce):
        problems.append(
            warn("reduce-unused", "`reduce` has no effect without a level", "Give `level` too.")
        )
    for listing in walk(options.raw_dir.absolute(), problems) if options.raw_dir else ():
        search.raw_paths += (listing.path / name for name in listing.files)
    # The given annotations and class map are never predictions, wherever they lie.
    named = (
        (options.annotations, "the annotations"),
        (class_map and class_map.file, "the class map"),
    )
    skipped: _Skipped = [(Path(os.path.abspath(path)), what) for path, what in named if path]
    _ask_sources(search, skipped, problems)

    prefix = f"{Path(os.path.relpath(location.base, folder)).as_posix()}/".removeprefix("./")
    given = Given.of(dashboard.rules, options, linked, pattern or options.pattern, prefix)
    if error:  # Nothing is scored by a layout that is only partly known.
        given = replace(given, from_options=replace(given.from_options, problem=error))
    files = layout_files(search, folder, given.stated)
    layout = infer_layout(search, files, given)
    paths = tuple(
        dict.fromkeys([*(x.path for x in files), *(prefix + x.path for x in search.runs)])
    )
    laid_out = LaidOutFiles(layout, folder, prefix, tuple(files), paths, tuple(skipped))
    runs, reading_problems = read_layout(search, layout, files)
    of_sources = ((run, laid_out.rules[laid_out.path_of(run)]) for run in search.runs)
    runs += (with_settings(run, x.settings) for run, x in of_sources if x.rule.holds != "nothing")

    problems += (*given.problems, *reading_problems, *laid_out.unread_problems())
    problems += [error] if error and not any(run.is_named_by_path for run in runs) else []
    if location.is_whole_folder and (unused := given.from_file.unused(paths)):
        remedy = "Write each as a path from this folder, with * for any text and ** for folders."
        patterns, file = (each.match[0] for each in unused), folder / dashboard.file_name
        problems.append(
            warn("idle-rules", "Some rules match no file", remedy, file=file, found=patterns)
        )
    if options.annotations and any(isinstance(run, SummaryRow) for run in runs):
        cause = "The annotations are not applied to saved metrics"
        problems.append(warn("annotations-unused", cause, "They need predictions."))
    if unknown := [key for key in options.metrics if not any(t.known([key]) for t in TASKS)]:
        cause = f"{dashboard.file_name} names metrics that do not exist"
        problems.append(
            warn("unknown-metric", cause, "They are left out of the table.", found=unknown)
        )
        known = tuple(key for key in options.metrics if key not in unknown)
        options = options.model_copy(update={"metrics": known})
    runs.sort(key=lambda run: run.path)
    aliases, alias_problems = checked_aliases(
        dashboard.names, runs, folder / dashboard.file_name, are_all_runs=location.is_whole_folder
    )
    projects = {*search.projects, *(run.project for run in runs)}
    return Catalog(
        name,
        location,
        options,
        found=tuple(runs),
        found_series=tuple(search.series),
        files=laid_out,
        scan_problems=(*problems, *alias_problems),
        audited=benchmark_logs(search),
        is_synthetic=any(search.info(project).synthetic for project in projects),
        raw=search.raw,
        class_map=class_map,
        aliases=aliases,
        in_effect=options.model_copy(update={"group_column": class_map.usual if class_map else ""}),
    )


@cached
def under_link(catalog: Catalog, rules: tuple[Rule, ...], pattern: str) -> Catalog:
    """Return the same folder, read under a link's rules and pattern."""
    return scan(catalog.name, catalog.location, catalog.options, rules, pattern)


def _ask_sources(search: Search, skipped: _Skipped, problems: list[Problem]) -> None:
    """Add the sources' runs and the files that they leave to ``search``."""
    given = {path for path, _ in skipped}
    claimed: dict[Source, list[Listing]] = {source: [] for source in SOURCES}
    for listing in _listings(search, skipped, problems):
        if given:
            listing.files = [name for name in listing.files if listing.path / name not in given]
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
            search.is_organised |= bool(listing.only) or CLASSIFIER_FOLDER in listing.path.parts
            search.loose.append(listing)
    for source, listings in claimed.items():
        results = list(source.find(search, listings))
        search.runs += (each for each in results if isinstance(each, Run))
        problems += (each for each in results if isinstance(each, Problem))


def _listings(search: Search, skipped: _Skipped, problems: list[Problem]) -> Iterator[Listing]:
    for start in search.location.starts():
        if not start.is_dir():
            beside = next(walk(start.parent, []), None)
            yield Listing(start.parent, 0, beside.files if beside else [], [], only=start.name)
            continue
        for listing in walk(start, problems):
            if listing.depth and _is_environment(listing):
                listing.folders.clear()
                skipped.append((listing.path, "part of an environment of programs"))
                cause = "This is a Python environment or a folder of packages, and is not searched"
                remedy = "Keep results outside it."
                problems.append(note("environment", cause, remedy, file=listing.path))
                continue
            if listing.depth and listing.holds(METHODS) and listing.holds(PROVENANCE):
                skipped += ((listing.path / name, "part of an export") for name in listing.files)
                continue
            if listing.holds("project.json", "benchmark_results.csv"):
                search.projects.append(listing.path)
                search.is_organised = True
                problems += _without_inference(listing, skipped)
            is_in_project = not set(search.projects).isdisjoint(
                (listing.path, *listing.path.parents)
            )
            if is_in_project and CLASSIFIER_FOLDER not in listing.path.parts:
                bulky = [x for x in listing.folders if x in _BULKY or x.startswith("vis_")]
                skipped += (
                    (listing.path / x, "among a project's pictures, features or logs")
                    for x in bulky
                )
                listing.folders[:] = [name for name in listing.folders if name not in bulky]
            yield listing


def _is_environment(listing: Listing) -> bool:
    is_marked = listing.holds("pyvenv.cfg") or "conda-meta" in listing.folders
    return is_marked or listing.path.name in _PACKAGES


def _without_inference(project: Listing, skipped: _Skipped) -> Iterator[Problem]:
    if "inference" in project.folders:
        project.folders.remove("inference")
        skipped.append((project.path / "inference", "a result of inference, and no benchmark run"))
        cause = "Inference results are not benchmark runs, and are not listed"
        remedy = "To look at one, give its folder as PATH."
        yield note("inference-skipped", cause, remedy, file=project.path / "inference")
