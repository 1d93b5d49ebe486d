"""Recognising a fold's number after any word, as in ``_cross0``, from the files' samples."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, pairwise
from typing import Literal

from pathforge_core.inference.path_marks import read_paths
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import InputError
from pathforge_core.model.run import Run
from pathforge_core.model.settings import FOLD
from pathforge_core.model.text import natural_key

_NUMBER = re.compile(
    r"(?<![A-Za-z0-9.])((?:[A-Za-z0-9]*[A-Za-z])?[_= -]?)([0-9]{1,3})(?![0-9A-Za-z]|\.[0-9])"
)
#: Numbered sets of samples under these names are cohorts, however alike their sizes.
_COHORT_WORDS = v.COHORT_WORDS | {"ext", "external", "set", "batch", "tma", "region", "stage"}
_COHORT_WORDS |= {"grade", "group", "subgroup", "year", "class"}
#: These say what a file is, and nothing of its samples.
_FILE_WORDS = v.PREDICTION_WORDS | {"", "out", "results"}
#: How many times as large as the smallest fold the largest may be.
_MAX_SIZE_RATIO = 1.5
#: Folds that are drawn afresh share at most this part of their samples.
_MAX_OVERLAP = 0.6
#: How many files of a series are opened, and how large they may be.
_PROBED_FILES, PROBE_BYTES = 5, 2**22
_PROBED_SERIES = 12
#: Under this p-value, files have classes in shares too different for draws from one set of samples.
_UNLIKE_SHARES = 1e-4

#: Runs that differ only in one number, by that number.
_Series = dict[int, Run]
_Verdict = Literal["folds", "no folds", "unclear"]


def fold_marks(runs: Sequence[Run]) -> tuple[list[re.Pattern[str]], list[re.Pattern[str]]]:
    """Return a pattern for each word that a fold's number follows in these runs' paths.

    Also return the patterns of the numbers that may as well be those of cohorts.
    """
    readings = read_paths([run.path for run in runs])
    by_word: dict[str, dict[object, _Series]] = {}
    for run, reading in zip(runs, readings, strict=True):
        if FOLD not in reading.marks and FOLD not in run.settings:
            for word, number in sorted(set(_NUMBER.findall(run.path))):
                rest = re.sub(rf"(?<![A-Za-z0-9]){word}{number}(?![0-9])", "\0", run.path)
                key = rest, tuple(run.settings.items())
                by_word.setdefault(word, {}).setdefault(key, {})[int(number)] = run
    verdicts = {word: _best_verdict(word, each.values()) for word, each in by_word.items()}
    # A word such as "cross" goes with its number. Where each method has its own word, it stays.
    named = [word for word in verdicts if verdicts[word] != "no folds" and _bare(word)]
    marks = {
        w: _mark(w, keeps_word=named != [w] and _bare(w) not in v.FOLD_WORDS) for w in verdicts
    }
    folds, unclear = ([marks[w] for w in marks if verdicts[w] == x] for x in ("folds", "unclear"))
    return folds, unclear


def _bare(word: str) -> str:
    return word.strip("_= -").lower()


def _mark(word: str, *, keeps_word: bool) -> re.Pattern[str]:
    start = rf"(?<![A-Za-z0-9.]){word}"
    start = f"(?<={start})" if keeps_word else start
    return re.compile(rf"{start}(?P<{FOLD}>[0-9]{{1,3}})(?![0-9A-Za-z]|\.[0-9])")


def _best_verdict(word: str, all_series: Iterable[_Series]) -> _Verdict:
    """One series shows folds for all. An external cohort's, say, has the same samples in each."""
    verdicts = set[_Verdict]()
    for series in sorted(all_series, key=len, reverse=True)[:_PROBED_SERIES]:
        if (verdict := _verdict(word, series)) == "folds":
            return verdict
        verdicts.add(verdict)
    return "unclear" if "unclear" in verdicts else "no folds"


def _verdict(word: str, series: _Series) -> _Verdict:
    bare, first = _bare(word), min(series)
    counts_up = first in (0, 1) and max(series) - first + 1 <= 1.25 * len(series)
    if bare in _COHORT_WORDS or not counts_up or len(series) < 2 + first:
        return "no folds"
    runs = list(islice(series.values(), _PROBED_FILES))
    if not runs[0].lists_samples:  # Saved metrics have no samples to show it.
        return "folds" if bare in ("", *v.FOLD_WORDS) else "no folds"
    read = list(_samples_of(runs))
    samples, sizes = list(map(set, read)), list(map(len, read))
    if len(samples) < 2 or max(sizes) > _MAX_SIZE_RATIO * min(sizes) + 1:
        return "no folds"
    if any(len(a & b) > _MAX_OVERLAP * len(a) for a, b in combinations(samples, 2)):
        return "no folds"
    # People number cohorts from 1. A program counts from 0, and makes folds of one size.
    is_programmed = first == 0 and (bare in v.SPLIT_WORDS or max(sizes) - min(sizes) <= 1)
    is_likely = (is_programmed or bare in _FILE_WORDS) and _have_like_shares(read)
    return (
        "folds" if bare in v.FOLD_WORDS or is_likely or _are_from_one_pool(samples) else "unclear"
    )


def _have_like_shares(files: Sequence[Mapping[str, str]]) -> bool:
    """Test whether the classes are as common in each file. Measured values always pass."""
    from scipy.stats import chi2_contingency

    counts = [Counter(labels.values()) for labels in files]
    classes = set().union(*counts)
    if len(classes) > min(map(len, files)) / 5:
        return True
    table = [[own[name] for name in classes] for own in counts]
    return bool(chi2_contingency(table).pvalue > _UNLIKE_SHARES)


def _are_from_one_pool(samples: Sequence[set[str]]) -> bool:
    """Folds are drawn from one list of ids, so their ids are mixed when they are sorted."""
    owners = sorted((natural_key(name), at) for at, own in enumerate(samples) for name in own)
    changes = sum(first[1] != second[1] for first, second in pairwise(owners))
    return changes > 3 * len(samples)


def _samples_of(runs: Sequence[Run]) -> Iterator[dict[str, str]]:
    """Yield each readable run's true labels by id. Row numbers are made to differ by file."""
    for run in runs:
        with suppress(InputError):
            if run.files[0].size <= PROBE_BYTES:
                evaluation = run.evaluate()
                has_keys = bool(evaluation.samples.table.shared_ids)
                prefix = "" if has_keys else evaluation.row_id_prefix
                ids = (prefix + key for key in evaluation.samples.shared_ids())
                yield dict(zip(ids, evaluation.targets(), strict=True))
