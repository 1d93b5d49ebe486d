"""Recognising a fold's number after any word, as in ``_cross0``, from the files' samples."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from pathforge_core.formats.predictions.roles import TASK_WORDS
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.model.samples import SITE_COLUMNS
from pathforge_core.model.settings import FOLD
from pathforge_core.tasks.paths import read_paths

_NUMBER = re.compile(r"(?<![A-Za-z0-9.])([A-Za-z]*[_= -]?)([0-9]{1,3})(?![0-9A-Za-z]|\.[0-9])")
#: Numbered sets of samples under these names are cohorts, however alike their sizes.
_COHORT_WORDS = {*TASK_WORDS, *SITE_COLUMNS, "ext", "external", "set", "data", "batch", "study"}
_COHORT_WORDS |= {"tma", "region", "stage", "grade", "group", "subgroup", "year", "class"}
#: Saved metrics have no samples to show it, so only these words, or none, mark their folds.
_FOLD_WORDS = ("", "cv", "k", "f", "cross", "run", "round", "iter", "part", "partition")
_USUAL_WORDS = (*_FOLD_WORDS, "val", "test", "out", "pred", "preds", "predictions", "results")
#: How many times as large as the smallest fold the largest may be.
_MAX_SIZE_RATIO = 1.5
#: Folds that are drawn afresh share at most this part of their samples.
_MAX_OVERLAP = 0.6
#: How many files of a series are opened, and how large they may be.
_PROBED_FILES, _PROBE_BYTES = 5, 2**22

#: Runs that differ only in one number, by that number.
_Series = dict[int, Run]


def fold_marks(runs: Sequence[Run]) -> tuple[list[re.Pattern[str]], tuple[Problem, ...]]:
    """Return a pattern for each word that is followed by a fold's number in these runs' paths.

    Also warn of the words that do not suggest folds, as cohorts of equal size look the same.
    """
    readings = read_paths([run.path for run in runs])
    runs = [
        run
        for run, reading in zip(runs, readings, strict=True)
        if FOLD not in reading.marks and FOLD not in run.settings
    ]
    by_word: dict[str, dict[object, _Series]] = {}
    for run in runs:
        for word, number in set(_NUMBER.findall(run.path)):
            rest = re.sub(rf"(?<![A-Za-z0-9]){word}{number}(?![0-9])", "\0", run.path)
            key = rest, tuple(run.settings.items())
            by_word.setdefault(word, {}).setdefault(key, {})[int(number)] = run
    words = [word for word, series in by_word.items() if _are_folds(word, list(series.values()))]
    # A word such as "cross" goes with its number. Where each method has its own word, it stays.
    named = [word for word in words if word.strip("_= -")]
    unusual = [word for word in named if word.strip("_= -").lower() not in _USUAL_WORDS]
    doubt = warn(
        "Numbered files that hold different samples in similar numbers are taken for folds",
        "If they are cohorts, say so with --pattern.",
        found=(f"{word}N" for word in unusual),
    )
    marks = [_mark(word, keeps_word=named != [word]) for word in words]
    return marks, (doubt,) if unusual else ()


def _mark(word: str, *, keeps_word: bool) -> re.Pattern[str]:
    start = rf"(?<![A-Za-z0-9.]){word}"
    start = f"(?<={start})" if keeps_word else start
    return re.compile(rf"{start}(?P<{FOLD}>[0-9]{{1,3}})(?![0-9A-Za-z]|\.[0-9])")


def _are_folds(word: str, series: Sequence[_Series]) -> bool:
    bare, longest = word.strip("_= -").lower(), max(series, key=len)
    first = min(longest)
    counts_up = first in (0, 1) and max(longest) - first + 1 <= 1.25 * len(longest)
    if bare in _COHORT_WORDS or not counts_up or len(longest) < 2 + first:
        return False
    runs = list(islice(longest.values(), _PROBED_FILES))
    if not runs[0].lists_samples:
        return bare in _FOLD_WORDS
    samples = list(_samples_of(runs))
    sizes = list(map(len, samples))
    if len(samples) < 2 or max(sizes) > _MAX_SIZE_RATIO * min(sizes) + 1:
        return False
    return all(len(a & b) <= _MAX_OVERLAP * len(a) for a, b in combinations(samples, 2))


def _samples_of(runs: Sequence[Run]) -> Iterator[set[str]]:
    """Yield the ids of each run that can be read. Row numbers are made to differ by file."""
    for run in runs:
        try:
            if run.files[0].size <= _PROBE_BYTES:
                evaluation = run.evaluate()
                yield {evaluation.row_id_prefix + key for key in evaluation.samples.shared_ids()}
        except InputError:
            continue
