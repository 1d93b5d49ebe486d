"""The counts of a series, bin by bin."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pathforge_core.counting.bins import BAD_VOLUME, BinCounts, Volume, cached_bin_counts, count_bin
from pathforge_core.counting.rule import CountingRule
from pathforge_core.formats.ifcb.names import bin_in, time_of
from pathforge_core.formats.ifcb.summary import read_summary
from pathforge_core.model.arrays import Ints
from pathforge_core.model.decisions import UNCLASSIFIED
from pathforge_core.model.labels import grouped, unmapped
from pathforge_core.model.problem import InputError, Problem, note
from pathforge_core.model.run import Run
from pathforge_core.model.scope import Pairs
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.parallel import in_parallel
from pathforge_core.sources.plankton.series import OTHER_CLASSES, Bin, SeriesRun

#: Maps a function over items, on threads or on a cluster.
Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

_BINS_PER_JOB = 20
#: WHOI treats a volume above the size of the syringe as a fault.
_SYRINGE_ML = 5
_SUMMARY_ONLY = note(
    "summary-only",
    "A summary has no scores, so no thresholds can be applied",
    "Its own counts after thresholds are not used: WHOI's code matches their names by prefix.",
)


@dataclass(frozen=True, slots=True, eq=False)
class CountSeries:
    """The bins that could be counted, in the order of their times."""

    bins: list[str]
    times: NDArray[np.datetime64]
    #: The last is ``UNCLASSIFIED``.
    classes: tuple[str, ...]
    #: Shape (bins, classes): by the top class, and after thresholds.
    before: Ints
    after: Ints
    volumes: list[Volume]
    #: A phrase that says how the particles were classified.
    basis: str
    #: Why each of the other bins was left out, by its name.
    left_out: dict[str, Problem]
    problems: list[Problem]

    @property
    def nbytes(self) -> int:
        return 2 * self.after.nbytes + 300 * len(self.bins)

    @property
    def ml(self) -> NDArray[np.float64]:
        return np.array([volume.ml for volume in self.volumes])

    def by_group(self, groups: Pairs) -> Self:
        """Sum the counts by class group.

        A class or group named ``UNCLASSIFIED`` counts as rejected.
        """
        names, group_codes = grouped(self.classes, tuple(p for p in groups if p[0] != UNCLASSIFIED))
        classes = (*(name for name in names if name != UNCLASSIFIED), UNCLASSIFIED)
        members = np.eye(len(classes), dtype=np.int64)[
            [classes.index(names[at]) for at in group_codes]
        ]
        problems = [*self.problems, *unmapped(self.classes[:-1], groups)]
        before, after = self.before @ members, self.after @ members
        return replace(self, classes=classes, before=before, after=after, problems=problems)


@cached
def season_of(run: Run, rule: CountingRule) -> CountSeries:
    return counted(run, rule, in_parallel)


def counted(run: Run, rule: CountingRule, spread: Spread) -> CountSeries:
    """Count a series, using ``spread`` for uncached bins.

    Raise ``InputError`` if none is usable.
    """
    with run.attributing_errors():
        if not isinstance(run, SeriesRun):
            return _from_summary(run, rule).by_group(run.groups)
        known = {each: cached_bin_counts(each, rule) for each in run.bins}
        pending = [each for each, cached_counts in known.items() if cached_counts is None]
        jobs = [pending[at : at + _BINS_PER_JOB] for at in range(0, len(pending), _BINS_PER_JOB)]
        results = chain.from_iterable(spread(partial(_count_bins, rule), jobs) if jobs else ())
        return _merge_bins(
            {each: cached_counts or next(results) for each, cached_counts in known.items()}
        ).by_group(run.groups)


def _count_bins(rule: CountingRule, bins: Sequence[Bin]) -> list[BinCounts | Problem]:
    return [count_bin(each, rule) for each in bins]


def _merge_bins(results: dict[Bin, BinCounts | Problem]) -> CountSeries:
    counts = {each: result for each, result in results.items() if isinstance(result, BinCounts)}
    left_out = {
        each.name: result for each, result in results.items() if isinstance(result, Problem)
    }
    if not counts:
        raise InputError(next(iter(left_out.values())))
    frequency = Counter(result.classes for result in counts.values())
    classes = max(
        frequency, key=lambda one: sum(n for other, n in frequency.items() if {*other} == {*one})
    )
    orders = {
        result: [*map(result.index, classes), -1] for result in frequency if {*result} == {*classes}
    }
    for each in [each for each, result in counts.items() if result.classes not in orders]:
        del counts[each]
        remedy = "Classify it with the same model, or move it to a folder of its own."
        left_out[each.name] = Problem(
            "bin-problem", OTHER_CLASSES, remedy, file=str(each.scores.path)
        )
    kept, names = list(counts.values()), [each.name for each in counts]
    return CountSeries(
        names,
        _times(names),
        (*classes, UNCLASSIFIED),
        np.array([result.before[orders[result.classes]] for result in kept]),
        np.array([result.after[orders[result.classes]] for result in kept]),
        [result.water for result in kept],
        "; or ".join(dict.fromkeys(result.basis for result in kept)),
        left_out,
        list(dict.fromkeys(problem for result in kept for problem in result.problems)),
    )


def _from_summary(run: Run, rule: CountingRule) -> CountSeries:
    names, classes, counts, ml = read_summary(run.files[0].path)
    names = [bin_in(Path(name).name) or name for name in names]
    is_counted = np.isfinite(counts).all(axis=1)
    problem = Problem("bin-not-counted", "The summary has no counts for the bin", "Make it again.")
    rows = sorted(np.flatnonzero(is_counted).tolist(), key=lambda row: time_of(names[row]))
    rejects = [UNCLASSIFIED if name.lower() == UNCLASSIFIED.lower() else name for name in classes]
    padded = np.pad(counts[rows].astype(np.int64), ((0, 0), (0, 1)))
    volumes = [
        Volume(float(each), "summary") if 0 < each <= _SYRINGE_ML else Volume(flags=(BAD_VOLUME,))
        for each in ml[rows]
    ]
    return CountSeries(
        kept := [names[row] for row in rows],
        _times(kept),
        (*rejects, UNCLASSIFIED),
        padded,
        padded,
        volumes,
        "the top class, as the summary saved it",
        {names[row]: problem for row in np.flatnonzero(~is_counted)},
        [replace(_SUMMARY_ONLY, severity="warning") if rule.thresholds else _SUMMARY_ONLY],
    )


def _times(names: Sequence[str]) -> NDArray[np.datetime64]:
    return np.array(list(map(time_of, names)), "datetime64[s]")
