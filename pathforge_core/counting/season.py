"""A series' counts, bin by bin."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pathforge_core.counting.bins import NO_WATER, BinCounts, Volume, known_tally, tally
from pathforge_core.counting.rule import CountingRule
from pathforge_core.formats.ifcb.names import bin_in, time_of
from pathforge_core.formats.ifcb.summary import read_summary
from pathforge_core.model.arrays import Ints
from pathforge_core.model.decisions import UNCLASSIFIED
from pathforge_core.model.groups import grouped, unmapped
from pathforge_core.model.problem import InputError, Problem, note, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.scope import Pairs
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.parallel import in_parallel
from pathforge_core.tasks.plankton.series import OTHER_CLASSES, Bin, SeriesRun

#: Maps a function over items, on threads or on a cluster.
Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

_BINS_A_JOB = 20
#: WHOI takes a summary's volume above the syringe's size to be a fault.
_SYRINGE_ML = 5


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
    #: What decided the counts.
    basis: str
    #: Why each of the other bins was left out, by its name.
    left_out: dict[str, Problem]
    problems: list[Problem]

    @property
    def nbytes(self) -> int:
        return 2 * self.after.nbytes + 300 * len(self.bins)

    @property
    def ml(self) -> NDArray[np.float64]:
        return np.array([water.ml for water in self.volumes])

    def by_group(self, groups: Pairs) -> Self:
        """A class or a group that is called like the rejects joins them."""
        names, places = grouped(self.classes, tuple(p for p in groups if p[0] != UNCLASSIFIED))
        classes = (*(name for name in names if name != UNCLASSIFIED), UNCLASSIFIED)
        members = np.eye(len(classes), dtype=np.int64)[[classes.index(names[at]) for at in places]]
        problems = [*self.problems, *unmapped(self.classes[:-1], groups)]
        before, after = self.before @ members, self.after @ members
        return replace(self, classes=classes, before=before, after=after, problems=problems)


@cached
def season_of(run: Run, rule: CountingRule) -> CountSeries:
    return counted(run, rule, in_parallel)


def counted(run: Run, rule: CountingRule, spread: Spread) -> CountSeries:
    """Raise ``InputError`` if no bin can be counted."""
    with run.owning():
        if not isinstance(run, SeriesRun):
            return _as_saved(run, rule).by_group(run.groups)
        known = {each: known_tally(each, rule) for each in run.bins}
        due = [each for each, own in known.items() if own is None]
        jobs = [due[at : at + _BINS_A_JOB] for at in range(0, len(due), _BINS_A_JOB)]
        found = chain.from_iterable(spread(partial(_tallies, rule), jobs) if jobs else ())
        return _together({each: own or next(found) for each, own in known.items()}).by_group(
            run.groups
        )


def _tallies(rule: CountingRule, bins: Sequence[Bin]) -> list[BinCounts | Problem]:
    return [tally(each, rule) for each in bins]


def _together(found: dict[Bin, BinCounts | Problem]) -> CountSeries:
    tallies = {each: own for each, own in found.items() if isinstance(own, BinCounts)}
    left_out = {each.name: own for each, own in found.items() if isinstance(own, Problem)}
    if not tallies:
        raise InputError(next(iter(left_out.values())))
    times = Counter(own.classes for own in tallies.values())
    classes = max(times, key=lambda one: sum(n for other, n in times.items() if {*other} == {*one}))
    orders = {own: [*map(own.index, classes), -1] for own in times if {*own} == {*classes}}
    for each in [each for each, own in tallies.items() if own.classes not in orders]:
        del tallies[each]
        remedy = "Classify it with the same model, or move it to a folder of its own."
        left_out[each.name] = refuse(OTHER_CLASSES, remedy, file=each.scores.path).problem
    kept, names = list(tallies.values()), [each.name for each in tallies]
    return CountSeries(
        names,
        _times(names),
        (*classes, UNCLASSIFIED),
        np.array([own.before[orders[own.classes]] for own in kept]),
        np.array([own.after[orders[own.classes]] for own in kept]),
        [own.water for own in kept],
        "; or ".join(dict.fromkeys(own.basis for own in kept)),
        left_out,
        list(dict.fromkeys(problem for own in kept for problem in own.problems)),
    )


def _as_saved(run: Run, rule: CountingRule) -> CountSeries:
    names, classes, counts, ml = read_summary(run.files[0].path)
    names = [bin_in(Path(name).name) or name for name in names]
    is_counted = np.isfinite(counts).all(axis=1)
    fault = refuse("The summary has no counts for the bin", "Make it again.").problem
    rows = sorted(np.flatnonzero(is_counted).tolist(), key=lambda row: time_of(names[row]))
    rejects = [UNCLASSIFIED if name.lower() == UNCLASSIFIED.lower() else name for name in classes]
    whole = np.pad(counts[rows].astype(np.int64), ((0, 0), (0, 1)))
    volumes = [
        Volume(float(each), "summary") if 0 < each <= _SYRINGE_ML else Volume(flags=(NO_WATER,))
        for each in ml[rows]
    ]
    return CountSeries(
        kept := [names[row] for row in rows],
        _times(kept),
        (*rejects, UNCLASSIFIED),
        whole,
        whole,
        volumes,
        "the top class, as the summary saved it",
        {names[row]: fault for row in np.flatnonzero(~is_counted)},
        list(_about_summaries(rule)),
    )


def _about_summaries(rule: CountingRule) -> Iterator[Problem]:
    said = note(
        "A summary has no scores, so no thresholds can be applied",
        "Its own counts after thresholds are not used: WHOI's code matches their names by prefix.",
    )
    yield replace(said, severity="warning") if rule.thresholds else said


def _times(names: Sequence[str]) -> NDArray[np.datetime64]:
    return np.array(list(map(time_of, names)), "datetime64[s]")
