"""Finding tables of hits by their headers, in any folder. Their paths become their settings."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pathforge_core.formats.rankings.columns import Long, described
from pathforge_core.formats.table_files import TABLE_SUFFIXES, is_text_table
from pathforge_core.model.problem import InputError, Problem, note, refuse, warn
from pathforge_core.model.run import Run
from pathforge_core.model.samples import LEVELS, SITE_COLUMNS
from pathforge_core.model.text import folded
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp, stamp_given, stamp_named
from pathforge_core.tasks.engines.files import HitsFile, shape_in
from pathforge_core.tasks.engines.run import EngineRun
from pathforge_core.tasks.engines.unanswered import CompletedFile
from pathforge_core.tasks.paths import read_paths
from pathforge_core.tasks.retrieval.cohort import ANNOTATIONS_FILES, load_annotations
from pathforge_core.tasks.retrieval.run import RetrievalRun
from pathforge_core.tasks.source import Listing, Search, Source

_USUAL_LABELS = ("category", "label", "diagnosis", "subtype", "sub_type", "class")
#: Columns that describe a sample but are never its label.
_NO_LABELS = (*LEVELS, "dataset", "split", "fold")


def _takes(listing: Listing) -> list[str]:
    names = [listing.only] if listing.only else listing.files
    tables = (name for name in names if name.lower().endswith(TABLE_SUFFIXES))
    return [name for name in tables if _holds_hits(stamp(listing.path / name))]


@cached
def _holds_hits(file: Stamped) -> bool:
    """Return whether a file is a table of hits, ruling most out by their first bytes."""
    with suppress(OSError), file.path.open("rb") as opened:
        start = opened.read(2**13).replace(b"\0", b"").lower()
        is_plausible = not is_text_table(file.path) or b"q" in start or b"probe" in start
        return is_plausible and bool(shape_in(file))
    return False


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run]:
    paths = [listing.path / name for listing in listings for name in listing.files]
    pathforge_runs = [run for run in search.runs if isinstance(run, RetrievalRun)]
    files = [HitsFile(stamp(path), _annotations(search, path, pathforge_runs)) for path in paths]
    by_file = dict(zip(files, _settings(paths, search.location.root), strict=True))
    peers = _peers(by_file, pathforge_runs)
    for file, settings in by_file.items():
        path, name = file.results.path, "/".join(settings.values())
        column, problems = _label_column(search, file, pathforge_runs)
        yield EngineRun(
            identity=search.identify(
                project := search.location.project_of(path), path, path.stem, name
            ),
            project=project,
            settings=settings,
            files=(file.results,),
            thresholds=search.thresholds(),
            results=file.results,
            own_label_column=column,
            hits_file=CompletedFile(file, peers.get(file, ()), folded(column)),
            problems=problems,
        )


def _peers(
    by_file: Mapping[HitsFile, Mapping[str, str]], pathforge_runs: Sequence[RetrievalRun]
) -> dict[HitsFile, tuple[HitsFile, ...]]:
    """For each long table, list those with its annotations, cohort and fold, itself included."""
    # PathForge lists every query, so one run stands for all that have as many.
    examples = {
        (run.annotations(), run.manifest.num_queries): HitsFile(run.results, run.annotations_file)
        for run in pathforge_runs
        if run.header.manifest
    }
    alike: dict[Hashable, list[HitsFile]] = {}
    for file, settings in by_file.items():
        cohort = frozenset(pair for pair in settings.items() if pair[0] not in ("engine", "table"))
        known = (each for each in examples.values() if each.annotations == file.annotations)
        alike.setdefault((file.annotations, cohort), list(known)).append(file)
    return {
        file: group
        for group in map(tuple, alike.values())
        for file in group
        if file in by_file and isinstance(file.shape(), Long)
    }


def _settings(paths: Sequence[Path], root: Path) -> Iterator[dict[str, str]]:
    """Read settings from ``<engine>/<cohort>/<table>``, ignoring parent folders that all share."""
    readings = read_paths([path.relative_to(root).as_posix() for path in paths])
    levels = [
        [level.words for level in reading.levels if level.words] or [root.name]
        if reading.marks
        else [*path.parent.relative_to(root).parts, path.stem]
        for path, reading in zip(paths, readings, strict=True)
    ]
    shared = 0
    while (
        len({components[shared] for components in levels}) == 1
        and min(map(len, levels)) > shared + 3
    ):
        shared += 1
    if len(paths) > 1 and len({path.parent for path in paths}) == 1 and len(levels[0]) == 2:
        shared = 1  # One folder, with a file for each engine.
    for components, reading in zip(levels, readings, strict=True):
        engine, *rest = components[shared:]
        if reading.marks and not reading.levels[-1].words:  # As in fold_0.csv.
            rest.append("")
        settings = {"engine": engine, "cohort": "/".join(rest[:-1]), "table": "".join(rest[-1:])}
        yield {name: value for name, value in settings.items() if value} | reading.marks


def _annotations(
    search: Search, path: Path, pathforge_runs: Sequence[RetrievalRun]
) -> Stamped | None:
    """Return the given annotations, the nearest above the table, or those of PathForge's runs.

    Return None if none are given and the table has labels of its own.
    """
    if (given := stamp_given(search.options.annotations)) or _inline_labels(stamp(path)):
        return given
    inside = (folder for folder in path.parents if folder.is_relative_to(search.location.root))
    nearby = [stamp_named(folder, *ANNOTATIONS_FILES) for folder in inside]
    shared = {run.annotations_file for run in pathforge_runs}
    candidates = [*nearby, *shared] if len(shared) == 1 else nearby
    return next((file for file in candidates if file.exists), nearby[0])


def _inline_labels(file: Stamped) -> list[str]:
    return [name for shape in shape_in(file) for name in described(shape) if name not in _NO_LABELS]


def _label_column(
    search: Search, file: HitsFile, pathforge_runs: Sequence[RetrievalRun]
) -> tuple[str, tuple[Problem, ...]]:
    path, annotations = file.results.path, file.annotations
    dashboard, folder, _ = search.location.dashboard_file()
    mapping = dashboard.mapping_for(Path(os.path.relpath(path, folder)).as_posix())
    if given := search.options.label_column or mapping.label:
        return given if annotations else folded(given).removeprefix("query_"), ()
    columns = _inline_labels(file.results)
    with suppress(InputError):
        columns = list(load_annotations(annotations).columns) if annotations else columns
    columns = [name for name in columns if name not in _NO_LABELS]
    pathforge_columns = [
        name
        for name, _ in Counter(folded(r.own_label_column) for r in pathforge_runs).most_common(1)
    ]
    preferred = (
        (*pathforge_columns, *_USUAL_LABELS)
        if annotations
        else (folded(path.stem), *pathforge_columns, *_USUAL_LABELS)
    )
    others = [name for name in columns if name not in SITE_COLUMNS] or columns
    column = next((name for name in preferred if name in columns), "".join(others[:1]))
    remedy = "Choose with --label-column, or with Label column in the sidebar."
    if column not in preferred and len(others) > 1:
        return column, (refuse("Several columns could be the label", remedy, found=others).problem,)
    if len(columns) < 2 or annotations:
        return column or _USUAL_LABELS[0], ()
    rest = ", ".join(name for name in columns if name != column)
    cause = f"The table has several labels: {column} is scored, as a guess, and not {rest}"
    return column, ((note if column == folded(path.stem) else warn)(cause, remedy),)


ENGINES = Source(lambda _: False, _find, takes=_takes)
