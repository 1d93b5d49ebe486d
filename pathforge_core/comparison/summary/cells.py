"""Intervals, ties and differences for cells that hold the same samples, fold by fold."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from pathforge_core.comparison.alignment import generator
from pathforge_core.comparison.groups import Group, comparable_groups
from pathforge_core.comparison.summary.members import Member
from pathforge_core.comparison.summary.union import Union
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.settings import without_fold
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.repeats import Repeat, RepeatedOutcomes
from pathforge_core.stats.resampling import Bootstrap
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.workspace.scored_run import ScoredRun

_UNKNOWN: tuple[float, float, bool | None] = math.nan, math.nan, None


class Estimates(NamedTuple):
    #: Each cell's two ends, and whether it is tied with the best.
    cells: list[tuple[float, float, bool | None]]
    samples: int | None = None
    #: How many patients, cases or samples those are. Empty where the runs list none.
    units: Mapping[str, int] = MappingProxyType({})
    problems: tuple[Problem, ...] = ()


class Family(NamedTuple):
    """Cells that may be compared, by their rows' names."""

    cells: dict[str, list[Member]]

    def estimates(self, metric: Metric) -> Estimates:
        unknown = Estimates([_UNKNOWN] * len(self.cells))
        if not all(map(_lists_samples, groups := self._groups())):
            return unknown
        first = next(iter(self.cells.values()))
        rounds = tuple(frozenset(without_fold(member.settings).items()) for member in first)
        try:
            return _estimates(groups, rounds, metric.name, metric.k, metric.average)
        except InputError as error:
            return unknown._replace(problems=(replace(error.problem, severity="warning"),))

    def difference(self, metric: Metric) -> tuple[int | None, float, float, float]:
        """Set the second cell against the first: the number of samples, the two ends, and p."""
        if all(map(_lists_samples, groups := self._groups())):
            union = Union.of([scored for cell in groups for scored in cell])
            if drawn := _resampled(groups, union, metric):
                return len(union.truth), *drawn.difference(1, 0)
        return None, math.nan, math.nan, math.nan

    def size(self) -> tuple[int, int, int]:
        """Return the number of cells, and the runs and the samples of the fullest one."""
        fullest = max(self.cells.values(), key=len)
        samples = sum(member.scored.summary.comparability.sample_count or 0 for member in fullest)
        return len(self.cells), len(fullest), samples

    def _groups(self) -> tuple[Group, ...]:
        return tuple(tuple(member.scored for member in each) for each in self.cells.values())


def families(cells: dict[str, list[Member]], metric: Metric) -> list[Family]:
    """Split a column's cells. The family that a paper would compare comes first."""
    alike: dict[Hashable, list[str]] = {}
    for row, members in cells.items():
        alike.setdefault(_signature(members, metric), []).append(row)
    found = []
    for rows in alike.values():
        firsts = {min(cells[row], key=lambda member: member.samples).scored: row for row in rows}
        for group in comparable_groups(list(firsts)):
            found.append(Family({firsts[scored]: cells[firsts[scored]] for scored in group}))
    return sorted(found, key=Family.size, reverse=True)


def _signature(members: Sequence[Member], metric: Metric) -> Hashable:
    """Three seeds and five seeds on one test set agree, as each fold's share is the same."""
    times = Counter((member.samples, member.scored.result(metric).variant) for member in members)
    shares = frozenset((fold, n / len(members)) for fold, n in times.items())
    return shares, _lists_samples([member.scored for member in members])


def _lists_samples(scored_runs: Sequence[ScoredRun]) -> bool:
    return all(scored.lists_samples for scored in scored_runs)


@cached
def _estimates(
    cells: tuple[Group, ...], rounds: tuple[Hashable, ...], name: str, k: int, average: Average
) -> Estimates:
    """``rounds`` says which runs of the first cell are folds of one cross-validation.

    The metric goes by its name, so that the result can come from another process.
    """
    metric = cells[0][0].task.metrics[name].at(k, average)
    union = Union.of([scored for cell in cells for scored in cell])
    figures = [_UNKNOWN] * len(cells)
    if drawn := _resampled(cells, union, metric):
        ties = drawn.ties(list(range(len(cells))), metric.sign).tolist()
        figures = list(zip(*drawn.intervals().tolist(), ties, strict=True))
    problems = tuple(union.overlaps(cells[0], rounds))
    return Estimates(figures, len(union.truth), union.unit_counts(), problems)


def _resampled(cells: tuple[Group, ...], union: Union, metric: Metric) -> Bootstrap | None:
    """Return None where there is only one patient."""
    if not (strata := BootstrapStrata.of(union.truth, union.units)).can_vary:
        return None
    means = []
    for cell in cells:
        repeats = [
            Repeat(scored.evaluate().outcomes(metric), union.rows[scored]) for scored in cell
        ]
        means.append(RepeatedOutcomes.of(union.labels, union.truth, repeats, metric.average))
    return Bootstrap.of(means, strata, metric.average, metric.bounds, generator())
