"""Making a run of each table of hits."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path

from pathforge_core.formats.rankings.columns import Long, described
from pathforge_core.model.rule import HIT_ROLES, Rule
from pathforge_core.model.samples import LEVELS
from pathforge_core.model.settings import METHOD, VARIANT
from pathforge_core.model.text import normalize_name
from pathforge_core.runtime.stamp import stamp, stamp_given, stamp_named
from pathforge_core.sources.engines.files import HitsFile, shape_in
from pathforge_core.sources.engines.run import EngineRun
from pathforge_core.sources.engines.unanswered import CompletedFile
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.sources.source import Search
from pathforge_core.tasks.retrieval.cohort import ANNOTATIONS_FILES

#: Columns that describe a sample but are never its label.
NO_LABELS = (*LEVELS, "dataset", "split", "fold")
#: The settings in which the tables of one cohort differ.
_OF_THE_ENGINE = ("engine", "table", METHOD, VARIANT)


def engine_runs(
    search: Search, tables: Mapping[Path, tuple[Rule, Mapping[str, str]]]
) -> Iterator[EngineRun]:
    """``tables`` has each file's rule and settings."""
    rules = {hits_file(search, path, rule): rule for path, (rule, _) in tables.items()}
    by_file = {file: tables[file.results.path][1] for file in rules}
    peers = _peers(by_file, pathforge_runs_in(search))
    for file, settings in by_file.items():
        path, name, rule = file.results.path, "/".join(settings.values()), rules[file]
        column = (
            rule.label if file.annotations else normalize_name(rule.label).removeprefix("query_")
        )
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
            hits_file=CompletedFile(file, peers.get(file, ()), normalize_name(column)),
            problems=(rule.problem,) if rule.problem else (),
        )


def hits_file(search: Search, path: Path, rule: Rule) -> HitsFile:
    """Find a table's labels: the given annotations, its own, the nearest above, or PathForge's."""
    aliases = tuple((normalize_name(name), role) for role in HIT_ROLES for name in rule.named(role))
    file = HitsFile(stamp(path), stamp_given(search.options.annotations), aliases)
    if rule.labels and not file.annotations:
        return file._replace(annotations=stamp(search.sibling(path, rule.labels)))
    if file.annotations or inline_labels(file):
        return file
    inside = (folder for folder in path.parents if folder.is_relative_to(search.location.root))
    nearby = [stamp_named(folder, *ANNOTATIONS_FILES) for folder in inside]
    shared = {run.annotations_file for run in pathforge_runs_in(search)}
    candidates = [*nearby, *shared] if len(shared) == 1 else nearby
    return file._replace(annotations=next((each for each in candidates if each.exists), nearby[0]))


def inline_labels(file: HitsFile) -> list[str]:
    shapes = shape_in(file.results, file.aliases)
    return [name for shape in shapes for name in described(shape) if name not in NO_LABELS]


def pathforge_runs_in(search: Search) -> list[RetrievalRun]:
    return [run for run in search.runs if isinstance(run, RetrievalRun)]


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
        cohort = frozenset(pair for pair in settings.items() if pair[0] not in _OF_THE_ENGINE)
        known = (each for each in examples.values() if each.annotations == file.annotations)
        alike.setdefault((file.annotations, cohort), list(known)).append(file)
    return {
        file: group
        for group in map(tuple, alike.values())
        for file in group
        if file in by_file
        if any(isinstance(shape, Long) for shape in shape_in(file.results, file.aliases))
    }
