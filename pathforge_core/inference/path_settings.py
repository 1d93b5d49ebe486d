"""Inferring the runs' settings from what varies between their paths."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, combinations
from itertools import count as numbers

from pathforge_core.inference.joined_names import with_cohorts_in_names
from pathforge_core.inference.numbered_folds import PROBE_BYTES, fold_marks
from pathforge_core.inference.path_marks import WORDS, FromPath, PathReading, read_paths
from pathforge_core.inference.presets import SLIDEFLOW_MIL
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import InputError, ask
from pathforge_core.model.run import Run
from pathforge_core.model.settings import COHORT, METHOD, VARIANT, without_repeats
from pathforge_core.model.text import as_number
from pathforge_core.sources.predictions.run import FileRun
from pathforge_core.tasks.classification.task import CLASSIFICATION

#: Two runs are on one cohort if they share half of their samples, and at least this share of those
#: have the same label.
_SAME_LABELS = 0.9
_TEST_WORDS = frozenset(("test", "holdout", "internal", "external"))
_MAX_LONE_COHORTS = 8

#: Each run's text at one level of its path.
_Column = tuple[str, ...]
#: By the path of a run.
_Found = dict[str, FromPath]


def infer_settings(runs: Sequence[Run]) -> _Found:
    """Say what each path adds to its runs' settings. Summaries never change what others mean."""
    depths = {run.path.count("/") for run in runs if run.task is CLASSIFICATION}
    apart = [run for run in runs if not run.task.has_classes and run.path.count("/") not in depths]
    if 0 < len(apart) < len(runs):  # Other tasks that lie in another layout are read on their own.
        ids = {run.id for run in apart}
        return infer_settings(apart) | infer_settings([run for run in runs if run.id not in ids])
    predictions, saved = ([run for run in runs if run.lists_samples == x] for x in (True, False))
    if not (predictions and saved):
        return _of_all_runs(runs)
    # Predictions beside a summary that became runs are those that cannot be read, or are others.
    folders = {run.files[0].path.parent for run in saved}
    readable = [run for run in predictions if run.files[0].path.parent not in folders]
    return _of_all_runs([*readable, *saved]) | _of_all_runs(predictions)


def _of_all_runs(runs: Sequence[Run]) -> _Found:
    marks, unclear = fold_marks(runs)
    found = _with_marks(runs, marks)
    if not unclear:
        return found
    as_folds = _with_marks(runs, [*marks, *unclear])
    open_paths = [path for path in found if any(mark.search(path) for mark in unclear)]
    cause = "These numbered files hold different samples, and may be folds or cohorts"
    for path in open_paths:
        patterns = as_folds[path].template, found[path].template
        found[path] = _either("folds-or-cohorts", cause, *patterns)
    return found


def _either(code: str, cause: str, *patterns: str) -> FromPath:
    """Ask which of some patterns reads a path."""
    remedy = "Give `pattern` with one of these, or make it the match of a rule."
    return FromPath({}, question=ask(code, cause, remedy, found=patterns, match=patterns).problem)


def _with_marks(runs: Sequence[Run], marks: Sequence[re.Pattern[str]]) -> _Found:
    """A run that its own settings identify gets only folds and seeds."""
    readings = read_paths(list(map(_path_of, runs)), marks)
    known = [
        {**reading.marks, **_level_of(run), **run.settings}
        for run, reading in zip(runs, readings, strict=True)
    ]
    shared = _in_every_path(readings)
    found = {
        run.path: FromPath(_added(run, settings), _template(reading, {}, shared))
        for run, reading, settings in zip(runs, readings, known, strict=True)
    }
    if not (ambiguous := _ambiguous(runs, known)):
        return found
    runs, readings = [runs[at] for at in ambiguous], [readings[at] for at in ambiguous]
    known = [known[at] for at in ambiguous]
    alignments = _align_levels(readings)
    rows = (
        ["" if at is None else reading.levels[at].words for at in alignment]
        for reading, alignment in zip(readings, alignments, strict=True)
    )
    names, is_evident = _setting_names(list(zip(*rows, strict=True)), runs, known)
    for run, reading, settings, alignment in zip(runs, readings, known, alignments, strict=True):
        fields = {at: name for at, name in zip(alignment, names, strict=True) if at is not None}
        levels: dict[str, list[str]] = {}
        for at, name in fields.items():
            levels.setdefault(name, []).append(reading.levels[at].words)
        from_levels = {name: "/".join(each) for name, each in levels.items() if name}
        template = _template(reading, fields, shared)
        found[run.path] = FromPath(from_levels | _added(run, settings), template)
        if not is_evident:
            swapped = {METHOD: COHORT, COHORT: METHOD}
            other = _template(reading, {at: swapped.get(x, x) for at, x in fields.items()}, shared)
            cause = "Saved metrics do not show which names in their paths are those of cohorts"
            found[run.path] = _either("unclear-cohorts", cause, template, other)
    return _with_one_name_a_cohort(runs, with_cohorts_in_names(runs, found))


def _added(run: Run, settings: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in settings.items() if name not in run.settings}


def _with_one_name_a_cohort(runs: Sequence[Run], found: _Found) -> _Found:
    """Cohorts that no method has both of are one if they hold the same samples."""
    results: dict[str, dict[object, list[Run]]] = {}
    for run in runs:
        settings = {**found[run.path].settings, **run.settings}
        cohort = settings.pop(COHORT, "")
        if cohort and run.lists_samples and COHORT not in run.settings:
            results.setdefault(cohort, {}).setdefault(without_repeats(settings), []).append(run)
    same = {name: {name} for name in results}
    for first, second in combinations(results, 2):
        methods = [set().union(*(results[name] for name in same[x])) for x in (first, second)]
        if methods[0].isdisjoint(methods[1]):
            ours, theirs = (_keys(max(results[x].values(), key=len)) for x in (first, second))
            if ours and len(ours & theirs) >= _SAME_LABELS * max(len(ours), len(theirs)):
                same |= dict.fromkeys(both := same[first] | same[second], both)
    names = {
        name: _shared_name(sorted(own, key=lambda x: (-len(results[x]), x)))
        for name, own in same.items()
    }
    if len(set(names.values())) < len(set(map(frozenset, same.values()))):
        names = {name: min(own) for name, own in same.items()}
    for path, each in found.items():
        if (cohort := each.settings.get(COHORT, "")) in names:
            found[path] = each._replace(settings={**each.settings, COHORT: names[cohort]})
    return found


def _keys(runs: Sequence[Run]) -> set[tuple[str, str]]:
    """Return each sample's id and true value, of which tools save more or fewer digits."""
    keys: set[tuple[str, str]] = set()
    with suppress(InputError):
        for evaluation in (run.evaluate() for run in runs if run.files[0].size <= PROBE_BYTES):
            targets = (f"{float(x):.3g}" if as_number(x) else x for x in evaluation.targets())
            ids = (name.partition(" (row ")[0] for name in evaluation.samples.shared_ids())
            keys.update(zip(ids, targets, strict=True))
    return keys


def _shared_name(names: Sequence[str]) -> str:
    """Return the words that all names have, or else the first name."""
    first, *others = (re.split("[_/ -]", name) for name in names)
    shared = [word for word in first if all(word in each for each in others)]
    return "_".join(shared) if others and shared else names[0]


def _level_of(run: Run) -> dict[str, str]:
    if not isinstance(run, FileRun) or not SLIDEFLOW_MIL.fullmatch(run.path):
        return {}
    return {"level": "patient" if run.rule.patient and not run.rule.slide else "slide"}


def _ambiguous(runs: Sequence[Run], known: Sequence[Mapping[str, str]]) -> list[int]:
    """Return the positions of the runs that need their paths' words to be told apart."""
    times = Counter(frozenset(run_settings.items()) for run_settings in known)
    is_ambiguous = [
        not run.settings or times[frozenset(run_settings.items())] > 1
        for run, run_settings in zip(runs, known, strict=True)
    ]
    # The runs of one file go together, as do the folds of one result, though only some have a twin.
    files = {run.path for run, is_so in zip(runs, is_ambiguous, strict=True) if is_so}
    results = {without_repeats(run.settings) for run in runs if run.path in files}
    return [
        at
        for at, run in enumerate(runs)
        if is_ambiguous[at]
        or (run.identity.whole and not run.lists_samples and not _names_a_method(run))
        or (run.identity.whole and without_repeats(run.settings) in {(), *results})
    ]


def _names_a_method(run: Run) -> bool:
    return any(v.words(name) & v.RUN_WORDS - {"seed"} for name in run.settings)


def _path_of(run: Run) -> str:
    if not run.lists_samples:
        # Folders that only say which split, or that these are the folds' mean, name no method.
        *folders, file = run.path.split("/")
        silent = {
            *v.SPLIT_WORDS,
            *((*v.MEAN_WORDS, "ensemble") if "ensemble" in run.settings else ()),
        }
        return "/".join([*("*" if name.lower() in silent else name for name in folders), file])
    is_folder = run.files[0].path.name != run.path.rpartition("/")[2]
    return f"{run.path}/" if is_folder else run.path


def _in_every_path(readings: Sequence[PathReading]) -> set[str]:
    names = [{level.words for level in each.levels} for each in readings]
    return set.intersection(*names) if names else set()


def _align_levels(readings: Sequence[PathReading]) -> list[list[int | None]]:
    """Align the path levels that vary: each path's first, and the others counted from the end."""
    fixed = {"", *_in_every_path(readings)}
    varying = [
        [at for at, level in enumerate(each.levels) if level.words not in fixed]
        for each in readings
    ]
    width = max(map(len, varying))
    return [[*levels[:1], *[None] * (width - len(levels)), *levels[1:]] for levels in varying]


def _setting_names(
    columns: Sequence[_Column], runs: Sequence[Run], known: Sequence[Mapping[str, str]]
) -> tuple[list[str], bool]:
    """Name the setting at each path level, and say whether the files bear the cohorts out.

    A redundant level gets an empty name.
    """
    rest = tuple(ascii(sorted(settings.items())) for settings in known)
    kept: list[int] = []
    for at, column in enumerate(columns):
        earlier = [columns[each] for each in kept]
        settings = [tuple(each.get(name, "") for each in known) for name in runs[0].settings]
        is_copy = any(
            _distinct_count(column) == _distinct_count(other) == _distinct_count(column, other)
            for other in earlier + settings
        )
        # A level with a new value for every run, such as a timestamp, is not a setting.
        is_serial = kept and _distinct_count(column) == _distinct_count(rest, *earlier) == len(runs)
        # Nor is one that only some runs have, always with the same name.
        is_determined = _distinct_count(*earlier, column) == _distinct_count(*earlier)
        is_filler = len(set(column) - {""}) == 1 and is_determined
        is_copy = is_copy or all(map(_restates_settings, column, runs))
        if not is_copy and not is_serial and not (kept and is_filler):
            kept.append(at)
    cohorts, is_evident = _cohort_levels(runs, {at: columns[at] for at in kept}, rest)
    taken = {name for settings in known for name in settings}
    usual = chain((METHOD, VARIANT), (f"{VARIANT} {number}" for number in numbers(2)))
    free_names = (name for name in usual if name not in taken)
    cohort = f"{COHORT} (path)" if COHORT in taken else COHORT
    return [
        cohort if at in cohorts else next(free_names) if at in kept else ""
        for at in range(len(columns))
    ], is_evident


def _restates_settings(text: str, run: Run) -> bool:
    """Return whether a name, such as ``model-a_data-b``, only repeats what its file says."""
    own = v.words(" ".join(part for pair in run.settings.items() for part in pair))
    return bool(run.settings and v.words(text)) and v.words(text) <= own


def _cohort_levels(
    runs: Sequence[Run], levels: Mapping[int, _Column], rest: _Column
) -> tuple[list[int], bool]:
    """Return the path levels that name cohorts, and whether anything shows that they do."""
    kept, are_saved = list(levels), not all(run.lists_samples for run in runs)
    if are_saved and len(named := [at for at in kept if _names_cohorts(levels[at])]) == 1:
        return named, True
    if are_saved and all(run.cohort_settings for run in runs):
        return [], True
    if len(kept) < 2:
        lone = [at for at in kept if not are_saved and _are_lone_cohorts(runs, levels[at], rest)]
        return lone, True
    is_cohort_level = {
        at: _holds_cohorts(runs, levels[at], [rest, *(levels[k] for k in kept if k != at)])
        for at in kept
    }
    cohorts = [at for at, is_cohort in is_cohort_level.items() if is_cohort]
    if cohorts == kept or (not cohorts and is_cohort_level[kept[-1]] is None):
        return kept[-1:], not are_saved  # Assume the usual order.
    return cohorts, True


def _are_lone_cohorts(runs: Sequence[Run], column: _Column, rest: _Column) -> bool:
    """Recognise files on different samples that name methods inside, or are called like cohorts."""
    if all(map(_names_a_method, runs)) and _holds_cohorts(runs, column, [rest]):
        return True
    names = set(column)
    is_named = any(
        v.words(name) & _TEST_WORDS or v.words(name) <= v.KNOWN_COHORTS for name in names
    )
    if not is_named or not 1 < len(names) <= _MAX_LONE_COHORTS:
        return False
    are_apart = []
    for pair in combinations(sorted(names), 2):
        own = [each for each in zip(runs, column, rest, strict=True) if each[1] in pair]
        own_runs, own_names, own_rest = zip(*own, strict=True)
        are_apart.append(_holds_cohorts(own_runs, own_names, [own_rest]))
        if are_apart[-1] is False:
            return False
    return any(are_apart)  # A file that cannot be read counts neither way.


def _names_cohorts(column: _Column) -> bool:
    """Return whether a level names cohorts by its words, for runs with no samples to show it."""
    cohorts = [v.words(text) & v.KNOWN_COHORTS for text in set(column)]
    return all(cohorts) and len(set(cohorts)) > 1


def _distinct_count(*columns: _Column) -> int:
    return len(set(zip(*columns, strict=True)))


def _holds_cohorts(runs: Sequence[Run], column: _Column, others: Sequence[_Column]) -> bool | None:
    """Return whether a path level names cohorts, by comparing two runs that differ only in it.

    Return None if no such pair can be read.
    """
    firsts: dict[_Column, tuple[str, Run]] = {}
    tries = 0
    for run, text, rest in zip(runs, column, zip(*others, strict=True), strict=True):
        if run.files[0].size <= PROBE_BYTES and firsts.setdefault(rest, (text, run))[0] != text:
            with suppress(InputError):
                return not _on_one_cohort(firsts[rest][1], run)
            if (tries := tries + 1) == 3:
                break
    return None


def _on_one_cohort(first: Run, second: Run) -> bool:
    pair = first.evaluate(), second.evaluate()
    shared = len(set(pair[0].samples.shared_ids()).intersection(pair[1].samples.shared_ids()))
    agreeing = len(set(pair[0].keys()).intersection(pair[1].keys()))
    is_half = 2 * shared >= max(len(each.samples) for each in pair)
    return is_half and agreeing >= _SAME_LABELS * shared


def _template(reading: PathReading, fields: Mapping[int, str], shared: set[str]) -> str:
    """Write a path's pattern. Of the words that are no field, those that all paths share stay."""

    def gap(at: int, words: str) -> str:
        return f"{{{fields[at]}}}" if fields.get(at) else words if words in shared else "*"

    levels = enumerate(reading.levels)
    return "/".join(level.template.replace(WORDS, gap(at, level.words)) for at, level in levels)
