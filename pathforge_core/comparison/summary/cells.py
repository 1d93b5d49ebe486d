"""Intervals, ties and differences for cells that hold the same samples, fold by fold."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from pathforge_core.comparison.alignment import generator
from pathforge_core.comparison.groups import Group, comparable_groups
from pathforge_core.comparison.summary.members import Member
from pathforge_core.comparison.summary.union import Union
from pathforge_core.model.metric import Metric
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.design import Design
from pathforge_core.stats.repeats import Repeat, RepeatedOutcomes
from pathforge_core.stats.resampling import Resampled
from pathforge_core.workspace.entry import Entry


@dataclass(frozen=True, slots=True, eq=False)
class Drawn:
    union: Union
    #: The cells, by position. None where there is only one patient.
    resampled: Resampled | None

    @property
    def nbytes(self) -> int:
        return (150 + 8 * len(self.union.rows)) * len(self.union.truth)


class Family(NamedTuple):
    """Cells that may be compared, by their rows' names."""

    cells: dict[str, list[Member]]

    def drawn(self, metric: Metric) -> Drawn | None:
        """Return None where the runs list no samples."""
        groups = tuple(tuple(member.entry for member in each) for each in self.cells.values())
        return _drawn(groups, metric) if all(map(_lists_samples, groups)) else None


def families(cells: dict[str, list[Member]], metric: Metric) -> list[Family]:
    """Split a column's cells. The family that a paper would compare comes first."""
    alike: dict[Hashable, list[str]] = {}
    for row, members in cells.items():
        alike.setdefault(_signature(members, metric), []).append(row)
    found = []
    for rows in alike.values():
        firsts = {min(cells[row], key=lambda member: member.samples).entry: row for row in rows}
        for group in comparable_groups(list(firsts)):
            found.append(Family({firsts[entry]: cells[firsts[entry]] for entry in group}))
    return sorted(found, key=lambda each: (-len(each.cells), -max(map(len, each.cells.values()))))


def _signature(members: Sequence[Member], metric: Metric) -> Hashable:
    """Three seeds and five seeds on one test set agree, as each fold's share is the same."""
    times = Counter((member.samples, member.entry.result(metric).variant) for member in members)
    shares = frozenset((fold, n / len(members)) for fold, n in times.items())
    return shares, _lists_samples([member.entry for member in members])


def _lists_samples(entries: Sequence[Entry]) -> bool:
    return all(entry.card.scored and entry.run.lists_samples for entry in entries)


@cached
def _drawn(cells: tuple[Group, ...], metric: Metric) -> Drawn:
    union = Union.of([entry for cell in cells for entry in cell])
    if not (design := Design.of(union.truth, union.units)).can_vary:
        return Drawn(union, None)
    means = []
    for cell in cells:
        repeats = [Repeat(entry.evaluate().outcomes(metric), union.rows[entry]) for entry in cell]
        means.append(RepeatedOutcomes.of(union.labels, union.truth, repeats, metric.average))
    resampled = Resampled.of(means, design, metric.average, generator())
    return Drawn(union, replace(resampled, floor=repeats[0].outcomes.floor))
