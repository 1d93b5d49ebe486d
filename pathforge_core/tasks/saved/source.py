"""Finding summaries. One beside predictions verifies them, and any other's rows are runs."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pathforge_core.formats.files import blaming
from pathforge_core.formats.predictions.roles import SPLIT_WORDS
from pathforge_core.formats.saved_metrics import read_metrics_table, split_named
from pathforge_core.formats.saved_rows import SPLIT_ORDER, SavedRows, saved_rows
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.model.settings import FOLD
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.prefetch import for_many
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.tasks.all_tasks import TASKS
from pathforge_core.tasks.identities import identity_of, named_apart
from pathforge_core.tasks.paths import has_repeat
from pathforge_core.tasks.predictions.run import FileRun
from pathforge_core.tasks.saved.matching import with_saved_results
from pathforge_core.tasks.saved.run import MEANS, SummaryRow
from pathforge_core.tasks.source import Listing, Search, Source

_TASK_OF = {
    name: task
    for task in TASKS
    if task.has_samples and not task.has_cutoff
    for name in task.metrics
}
_BOUNDS = {name: task.metrics[name].bounds for name, task in _TASK_OF.items()}
#: Larger files are not opened just to learn whether they can be scored.
_PROBE_BYTES = 2**22
_AS_PATH = "To tabulate one as it was saved, give it as PATH."


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run | Problem]:
    files, summaries = [stamp(path) for path in search.summaries], dict[Stamped, SavedRows]()
    for file, result in zip(files, for_many(_read, [(file,) for file in files]), strict=True):
        if isinstance(result, Problem):
            search.pass_over(file.path, *_content_of(result))
        else:
            summaries[file] = result
    chosen, problems = _tabulated(search, summaries) if summaries else ([], [])
    yield from problems
    if chosen and search.options.annotations:
        yield warn("The annotations are not applied to saved metrics", "They need predictions.")
    with_folds = {file for file in chosen if _has_folds(search, file, summaries[file])}
    for file in chosen:
        names_a_mean = not {name.lower() for name in file.path.parts[-3:-1]}.isdisjoint(MEANS)
        is_aside = with_folds and file not in with_folds and names_a_mean
        yield from _runs(search, file, summaries[file], {"ensemble": "mean"} if is_aside else {})


def _tabulated(
    search: Search, summaries: Mapping[Stamped, SavedRows]
) -> tuple[list[Stamped], list[Problem]]:
    """Choose the summaries whose rows become runs, and let the others verify the predictions."""
    below = _predictions_below(search)
    beside = {file: below[file.path.parent] for file in summaries if file.path.parent in below}
    checked, used, problems = with_saved_results({f: (summaries[f], beside[f]) for f in beside})
    search.runs[:] = [checked.get(run.id, run) for run in search.runs]
    # Beside predictions, only a summary like theirs stands in for an experiment that has none.
    kinds = {
        file: (file.path.name, _has_folds(search, file, summaries[file])) for file in summaries
    }
    usual = set(map(kinds.get, used))
    has_predictions = below or any(not isinstance(run, FileRun) for run in search.runs)
    rest = []
    for file in summaries:
        if file in beside or (has_predictions and kinds[file] not in usual):
            if file not in used:
                search.pass_over(file.path, "a summary beside the results themselves", _AS_PATH)
        else:
            rest.append(file)
    chosen = _most_detailed({file: summaries[file] for file in rest})
    for file in sorted(set(rest).difference(chosen), key=rest.index):
        search.pass_over(file.path, "a summary beside a more detailed one", _AS_PATH)
    return chosen, problems


def _predictions_below(search: Search) -> dict[Path, list[FileRun]]:
    """List the runs in or below each folder, if files with their header can be scored."""
    by_header: dict[Hashable, list[FileRun]] = {}
    for run in search.runs:
        if isinstance(run, FileRun):
            by_header.setdefault(run.spec.header_id or run.files[0].path.suffix, []).append(run)
    below: dict[Path, list[FileRun]] = {}
    for runs in by_header.values():
        if any(_can_be_scored(run) for run in (runs[0], runs[len(runs) // 2], runs[-1])):
            for run in runs:
                for folder in run.files[0].path.parents:
                    below.setdefault(folder, []).append(run)
    return below


def _can_be_scored(run: FileRun) -> bool:
    with suppress(InputError):
        return run.files[0].size > _PROBE_BYTES or run.load().is_labelled
    return False


def _most_detailed(summaries: Mapping[Stamped, SavedRows]) -> list[Stamped]:
    """Leave out the summaries that may restate others, in their folder or in one above or below.

    Files of one layout at one depth belong together. The layout with the most rows comes first,
    but the validation set's comes last.
    """

    def layout(file: Stamped) -> tuple[int, int, Hashable]:
        first = summaries[file].rows[0]
        names = frozenset(dict(first.settings)), file.path.suffix
        return SPLIT_ORDER.index(first.split), -len(file.path.parts), names

    sizes = Counter[Hashable]()
    for file, summary in summaries.items():
        sizes[layout(file)[1:]] += len(summary.rows)

    def priority(file: Stamped) -> tuple[object, ...]:
        return summaries[file].rows[0].split == "val", -sizes[layout(file)[1:]], *layout(file)[:2]

    taken: dict[Path, Hashable] = {}
    above_taken: dict[Path, Hashable] = {}
    chosen = []
    for file in sorted(summaries, key=priority):
        own, folders = layout(file), file.path.parents
        rivals = {above_taken.get(folders[0], own), *(taken.get(each, own) for each in folders)}
        if rivals == {own}:
            chosen.append(file)
            taken[folders[0]] = own
            above_taken |= dict.fromkeys(folders, own)
    return chosen


def _runs(
    search: Search, file: Stamped, summary: SavedRows, marks: dict[str, str]
) -> Iterator[Run]:
    whole, error = identity_of(search, file.path, file.path), search.location.dashboard_file()[2]
    seen = Counter[str]()
    for row in summary.rows:
        for task in dict.fromkeys(_TASK_OF[name] for name in row.values):
            seen[name := ", ".join(map("=".join, row.settings)) or whole.nickname] += 1
            yield SummaryRow(
                identity=whole.part(name, f"{name} {seen[name]}"),
                project=search.location.project_of(file.path),
                settings=named_apart(
                    dict(row.settings) | ({"split": row.split} if row.split else {}) | marks
                ),
                cohort_settings=summary.cohort_settings,
                files=(file,),
                thresholds=search.thresholds(),
                task_name=task.name,
                saved={key: saved for key, saved in row.values.items() if key in task.metrics},
                problems=(error,) if error else tuple(summary.problems),
            )


def _split_of(path: Path) -> str:
    """Return the split that a file's name gives, or else a folder that is called just that."""
    folders = (name for name in path.parent.parts[-1:-3:-1] if name.lower() in SPLIT_WORDS)
    return split_named(path.stem) or split_named(next(folders, ""))


def _has_folds(search: Search, file: Stamped, summary: SavedRows) -> bool:
    return FOLD in dict(summary.rows[0].settings) or has_repeat(search.shown(file.path))


def _content_of(problem: Problem) -> tuple[str, str]:
    if problem.remedy:
        return f"a summary that cannot be read ({problem.cause.rstrip('.')})", problem.remedy
    known = "known metric" in problem.cause
    return problem.cause, f"The metrics are {', '.join(_TASK_OF)}." if known else ""


@cached
def _read(file: Stamped) -> SavedRows | Problem:
    try:
        with blaming(file.path):
            return saved_rows(read_metrics_table(file.path), _split_of(file.path), _BOUNDS)
    except InputError as error:
        return error.problem


SUMMARIES = Source(lambda _: False, _find)
