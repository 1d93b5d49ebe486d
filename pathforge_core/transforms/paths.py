"""Reading the runs' settings from their paths, by a pattern or by inference from what varies."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from itertools import count as numbers
from pathlib import Path

from pathforge_core.formats.path_pattern import PathPattern
from pathforge_core.formats.predictions.roles import RUN_WORDS, words
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.model.settings import COHORT, METHOD, VARIANT, without_repeats
from pathforge_core.model.text import count
from pathforge_core.model.transform import Transform
from pathforge_core.tasks.all_tasks import VALUE_TASKS
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.copies import originals_of
from pathforge_core.tasks.identities import named_apart
from pathforge_core.tasks.location import CLASSIFIER_FOLDER
from pathforge_core.tasks.paths import WORDS, PathReading, is_slideflow_mil, matched, read_paths
from pathforge_core.tasks.predictions.run import FileRun
from pathforge_core.tasks.saved.run import SummaryRow
from pathforge_core.transforms.numbered_folds import fold_marks

#: Larger files are not opened just to learn whether a folder is a method or a cohort.
_PROBE_BYTES = 2**22
#: Two runs are on one cohort if they share half of their samples, and at least this share of those
#: have the same label.
_SAME_LABELS = 0.9

#: Words in the names of public data sets and of cancer types.
_COHORT_WORDS = frozenset(
    ("tcga", "cptac", "camelyon", "panda", "bracs", "nlst", "ebrains", "dhmc", "bach", "imagenet")
) | {
    *("cifar", "mnist", "internal", "external", "blca", "brca", "coad", "coadread", "crc", "gbm"),
    *("gbmlgg", "hnsc", "kirc", "kirp", "lgg", "lihc", "luad", "lusc", "nsclc", "paad", "prad"),
    *("rcc", "skcm", "stad", "ucec", "breast", "lung", "kidney", "prostate", "colon", "brain"),
}
_TEST_WORDS = frozenset(("test", "holdout", "internal", "external"))
_MAX_LONE_COHORTS = 8

_ASSUMED_ORDER = warn(
    "Saved metrics do not show which folders are cohorts, so the last that varies is taken",
    'If that is wrong, give a --pattern such as "{cohort}/{method}/summary.csv".',
)

#: Each run's text at one level of its path.
_Column = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class PathLayout:
    """How the paths were read. ``pattern`` is empty if they gave no setting."""

    pattern: str = ""
    is_given: bool = False
    #: The ids of the runs that the table leaves out: copies, and those that no pattern matches.
    left_out: frozenset[str] = frozenset()
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class SettingsFromPaths(Transform):
    """Without a ``pattern``, the settings are inferred from what varies between the paths."""

    pattern: PathPattern | None
    #: The folder of ``dashboard.yaml``. A pattern is relative to it or to the opened folder.
    folder: Path

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        return self.apply_and_explain(runs)[0]

    def apply_and_explain(self, runs: Sequence[Run]) -> tuple[list[Run], PathLayout]:
        settings, layout = _read_paths(runs, self.pattern, self.folder)
        return [
            run.with_path_settings(settings[run.id]) if settings.get(run.id) else run
            for run in runs
        ], layout


def _read_paths(
    runs: Sequence[Run], pattern: PathPattern | None, folder: Path
) -> tuple[dict[str, Mapping[str, str]], PathLayout]:
    originals = originals_of([run.path for run in runs if run.is_named_by_path])
    results = [run for run in runs if run.path not in originals]
    added, layout = _by_pattern(results, pattern, folder) if pattern else _inferred(results)
    if originals:
        warning = warn(
            f"The table leaves out {count(len(originals), 'file')} named like a copy of another",
            "Remove the one that should not count, or move it to a folder of its own.",
            found=originals,
        )
        copies = {run.id for run in runs if run.path in originals}
        layout = replace(
            layout, left_out=layout.left_out | copies, problems=(*layout.problems, warning)
        )
    return added, layout


def _by_pattern(
    runs: Sequence[Run], pattern: PathPattern, folder: Path
) -> tuple[dict[str, Mapping[str, str]], PathLayout]:
    matches = {
        run.id: matched(pattern, run.path) or matched(pattern, _seen_from(folder, run))
        for run in runs
    }
    tasks = {run.task for run in runs if matches[run.id]} or {run.task for run in runs}
    unmatched = [run for run in runs if run.task in tasks and not matches[run.id]]
    paths = list(dict.fromkeys(run.path for run in unmatched))
    problem = warn(
        f"The pattern does not match {count(len(paths), 'file')}, which the table leaves out",
        "Write it as a path from the opened folder, with {name} for a setting and * for any text.",
        found=paths,
    )
    settings: dict[str, Mapping[str, str]] = {
        run.id: {**run.settings, **named_apart(from_path)}
        for run in runs
        if (from_path := matches[run.id])
    }
    ids = frozenset(run.id for run in unmatched)
    return settings, PathLayout(pattern.text, True, ids, (problem,) if unmatched else ())


def _seen_from(folder: Path, run: Run) -> str:
    return Path(os.path.relpath(run.identity.base / run.path, folder)).as_posix()


def _inferred(everything: Sequence[Run]) -> tuple[dict[str, Mapping[str, str]], PathLayout]:
    """Infer settings from paths. Summaries never change what the predictions' paths mean."""
    runs = [run for run in everything if run.is_named_by_path and not run.identity.derived_from]
    depths = {run.path.count("/") for run in runs if run.task is CLASSIFICATION}
    apart = [run for run in runs if run.task in VALUE_TASKS and run.path.count("/") not in depths]
    if 0 < len(apart) < len(runs):  # Other tasks that lie in another layout are read on their own.
        ids = {run.id for run in apart}
        rest = _inferred([run for run in runs if run.id not in ids])
        return _inferred(apart)[0] | rest[0], rest[1]
    predictions = [run for run in runs if run.lists_samples]
    if len(predictions) in (0, len(runs)):
        return _inferred_together(runs)
    # Predictions beside a summary that became runs are those that cannot be read.
    folders = {run.files[0].path.parent for run in runs if not run.lists_samples}
    readable = [run for run in predictions if run.files[0].path.parent not in folders]
    saved = [run for run in runs if not run.lists_samples]
    with_saved, saved_layout = _inferred_together([*readable, *saved])
    settings, layout = _inferred_together(predictions)
    settings |= {run.id: with_saved[run.id] for run in saved if run.id in with_saved}
    return settings, layout if len(readable) >= len(saved) else saved_layout


def _inferred_together(runs: Sequence[Run]) -> tuple[dict[str, Mapping[str, str]], PathLayout]:
    """A run that its own settings identify gets only folds and seeds."""
    marks, doubts = fold_marks(runs)
    readings = read_paths(list(map(_path_of, runs)), marks)
    known = [
        {**reading.marks, **_level_of(run), **run.settings}
        for run, reading in zip(runs, readings, strict=True)
    ]
    settings: dict[str, Mapping[str, str]] = {
        run.id: run_settings
        for run, run_settings in zip(runs, known, strict=True)
        if run_settings != run.settings
    }
    if not (ambiguous := _ambiguous(runs, known)):
        return settings, PathLayout(problems=doubts)
    runs, readings = [runs[at] for at in ambiguous], [readings[at] for at in ambiguous]
    known = [known[at] for at in ambiguous]
    alignments = _align_levels(readings)
    columns = [
        tuple(reading.levels[at].words if at is not None else "" for reading, at in pairs)
        for pairs in (
            zip(readings, column, strict=True) for column in zip(*alignments, strict=True)
        )
    ]
    names, is_evident = _setting_names(columns, runs, known)
    templates = Counter[str]()
    for run, reading, run_settings, alignment in zip(
        runs, readings, known, alignments, strict=True
    ):
        fields = {at: name for at, name in zip(alignment, names, strict=True) if at is not None}
        levels: dict[str, list[str]] = {}
        for at, name in fields.items():
            levels.setdefault(name, []).append(reading.levels[at].words)
        settings[run.id] = {
            name: "/".join(each) for name, each in levels.items() if name
        } | run_settings
        templates[_template(reading, fields)] += 1
    pattern = templates.most_common(1)[0][0].rpartition(f"{CLASSIFIER_FOLDER}/")[2]
    doubts += () if is_evident else (_ASSUMED_ORDER,)
    return settings, PathLayout(pattern if "{" in pattern else "", problems=doubts)


def _level_of(run: Run) -> dict[str, str]:
    if not isinstance(run, FileRun) or not is_slideflow_mil(run.path):
        return {}
    is_by_patient = "patient" in run.spec.header and "slide" not in run.spec.header
    return {"level": "patient" if is_by_patient else "slide"}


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
    return any(words(name) & RUN_WORDS - {"seed"} for name in run.settings)


def _path_of(run: Run) -> str:
    if isinstance(run, SummaryRow):
        return run.telling_path
    is_folder = run.files[0].path.name != run.path.rpartition("/")[2]
    return f"{run.path}/" if is_folder else run.path


def _align_levels(readings: Sequence[PathReading]) -> list[list[int | None]]:
    """Align the path levels that vary: each path's first, and the others counted from the end."""
    common = set.intersection(*({level.words for level in each.levels} for each in readings))
    varying = [
        [at for at, level in enumerate(each.levels) if level.words not in {"", *common}]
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
        if not is_copy and not is_serial and not (kept and is_filler):
            kept.append(at)
    cohorts, is_evident = _cohort_levels(runs, {at: columns[at] for at in kept}, rest)
    taken = {name for settings in known for name in settings}
    free_names = (name for name in map(_nth_name, numbers()) if name not in taken)
    cohort = f"{COHORT} (path)" if COHORT in taken else COHORT
    return [
        cohort if at in cohorts else next(free_names) if at in kept else ""
        for at in range(len(columns))
    ], is_evident


def _cohort_levels(
    runs: Sequence[Run], levels: Mapping[int, _Column], rest: _Column
) -> tuple[list[int], bool]:
    """Return the path levels that name cohorts, and whether anything shows that they do."""
    kept, are_saved = list(levels), not all(run.lists_samples for run in runs)
    if are_saved and 0 < len(named := [at for at in kept if _names_cohorts(levels[at])]) <= 1:
        return named, True
    if len(kept) == 1 and not are_saved and _are_one_models_cohorts(runs, levels[kept[0]], rest):
        return kept, True
    is_cohort_level = {
        at: _holds_cohorts(runs, levels[at], [rest, *(levels[k] for k in kept if k != at)])
        for at in kept
        if len(kept) > 1
    }
    cohorts = [at for at, is_cohort in is_cohort_level.items() if is_cohort]
    if len(cohorts) == len(kept) or (
        is_cohort_level and not cohorts and is_cohort_level[kept[-1]] is None
    ):
        return kept[1:][-1:], len(kept) < 2 or not are_saved  # Assume the usual order.
    return cohorts, True


def _are_one_models_cohorts(runs: Sequence[Run], column: _Column, rest: _Column) -> bool:
    """Recognise files such as test.csv and cptac.csv, of which no two are on the same samples."""
    names = set(column)
    is_named = any(words(name) & _TEST_WORDS or words(name) <= _COHORT_WORDS for name in names)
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
    cohorts = [words(text) & _COHORT_WORDS for text in set(column)]
    return all(cohorts) and len(set(cohorts)) > 1


def _nth_name(position: int) -> str:
    return (METHOD, VARIANT)[position] if position < 2 else f"{VARIANT} {position}"


def _distinct_count(*columns: _Column) -> int:
    return len(set(zip(*columns, strict=True)))


def _holds_cohorts(runs: Sequence[Run], column: _Column, others: Sequence[_Column]) -> bool | None:
    """Return whether a path level names cohorts, by comparing two runs that differ only in it.

    Return None if no such pair can be read.
    """
    firsts: dict[_Column, tuple[str, Run]] = {}
    tries = 0
    for run, text, rest in zip(runs, column, zip(*others, strict=True), strict=True):
        if run.files[0].size <= _PROBE_BYTES and firsts.setdefault(rest, (text, run))[0] != text:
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


def _template(reading: PathReading, fields: Mapping[int, str]) -> str:
    def gap(at: int, words: str) -> str:
        return words if at not in fields else f"{{{fields[at]}}}" if fields[at] else "*"

    levels = enumerate(reading.levels)
    return "/".join(level.template.replace(WORDS, gap(at, level.words)) for at, level in levels)
