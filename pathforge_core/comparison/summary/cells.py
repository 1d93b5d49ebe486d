"""Intervals, ties and differences for cells that hold the same samples, fold by fold."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from pathforge_core.comparison.alignment import AlignedSamples, align_cells
from pathforge_core.comparison.bootstrap import CellBootstrap, too_few_units
from pathforge_core.comparison.groups import ScoredRuns, comparable_sets
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.leakage import is_accidental, leakage
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, note, warn
from pathforge_core.model.settings import without_fold
from pathforge_core.model.text import count, natural_key
from pathforge_core.runtime.cache import cached
from pathforge_core.workspace.scored_run import ScoredRun

_UNKNOWN: tuple[float, float, bool | None] = math.nan, math.nan, None


class Estimates(NamedTuple):
    #: Each cell's two ends, and whether it is tied with the best.
    cells: list[tuple[float, float, bool | None]]
    samples: int | None = None
    #: How many patients, cases or samples those are. Empty where the runs list none.
    units: Mapping[str, int] = MappingProxyType({})
    problems: tuple[Problem, ...] = ()
    #: The resamples that the intervals are from, with shape (draws, cells).
    draws: Floats | None = None

    @property
    def nbytes(self) -> int:
        return 0 if self.draws is None else self.draws.nbytes


class ComparableCells(NamedTuple):
    """Cells that may be compared, by their rows' names."""

    cells: dict[str, list[CellMember]]

    def estimates(self, metric: Metric) -> Estimates:
        unknown = Estimates([_UNKNOWN] * len(self.cells))
        if not all(map(_lists_samples, groups := self.runs())):
            return Estimates([_saved_interval(runs, metric) for runs in groups])
        try:
            return bootstrap_estimates(groups, self.rounds(), metric)
        except InputError as error:
            return unknown._replace(problems=(replace(error.problem, severity="warning"),))

    def rounds(self) -> tuple[Hashable, ...]:
        """Say which runs of the first cell are folds of one cross-validation."""
        first = next(iter(self.cells.values()))
        return tuple(frozenset(without_fold(member.settings).items()) for member in first)

    def size(self) -> tuple[int, int, int]:
        """Return the number of cells, and the runs and the samples of the fullest one."""
        fullest = max(self.cells.values(), key=len)
        samples = sum(member.scored.summary.comparability.sample_count or 0 for member in fullest)
        return len(self.cells), len(fullest), samples

    def runs(self) -> tuple[ScoredRuns, ...]:
        return tuple(tuple(member.scored for member in each) for each in self.cells.values())


def comparable_cells(cells: dict[str, list[CellMember]], metric: Metric) -> list[ComparableCells]:
    """Split a column's cells. The largest set of comparable cells comes first."""
    rows, runs = list(cells), ComparableCells(cells).runs()
    sets = ({rows[at]: cells[rows[at]] for at in each} for each in comparable_sets(runs, metric))
    return sorted(map(ComparableCells, sets), key=ComparableCells.size, reverse=True)


def _saved_interval(scored_runs: ScoredRuns, metric: Metric) -> tuple[float, float, bool | None]:
    saved = scored_runs[0].run.saved_value(metric) if len(scored_runs) == 1 else None
    return (saved.low, saved.high, None) if saved else _UNKNOWN


def _lists_samples(scored_runs: Sequence[ScoredRun]) -> bool:
    return all(scored.lists_samples for scored in scored_runs)


@cached
def bootstrap_estimates(
    cells: tuple[ScoredRuns, ...], rounds: tuple[Hashable, ...], metric: Metric
) -> Estimates:
    """Resample comparable cells. ``rounds`` is that of ``ComparableCells``."""
    aligned = align_cells(cells)
    bootstrap = CellBootstrap(aligned, metric)
    ties = bootstrap.ties(range(len(cells)))
    lows, highs = bootstrap.intervals().tolist()
    figures = list(zip(lows, highs, map(ties.get, range(len(cells))), strict=True))
    problems = *_fold_overlaps(aligned, rounds), *too_few_units(aligned, metric)
    draws = bootstrap.draws()
    return Estimates(figures, len(aligned.truth), aligned.unit_counts, problems, draws)


def _fold_overlaps(aligned: AlignedSamples, rounds: Sequence[Hashable]) -> Iterator[Problem]:
    """Name the patients who are in several folds of one cross-validation, in the first cell."""
    runs = aligned.cells[0]
    if any(scored.evaluate().row_id_prefix for scored in runs) and len(runs) > 1:
        yield warn(
            "folds-without-ids",
            "Some files lack an id for each row, so their patients may be miscounted",
            "Files with the same labels in the same order are taken to hold the same samples, "
            "and others to share none. Add a column id, and a column patient.",
        )
    by_round: dict[Hashable, dict[str, Ints]] = {}
    for scored, key in zip(runs, rounds, strict=True):
        samples = scored.summary.comparability.samples
        by_round.setdefault(key, {})[samples] = aligned.places[scored].positions
    for folds in (list(each.values()) for each in by_round.values()):
        times = np.bincount(np.concatenate([np.unique(aligned.strata.units[at]) for at in folds]))
        if not (twice := [aligned.unit_names[at] for at in np.flatnonzero(times > 1)]):
            continue
        names = sorted((name for _, name in twice), key=natural_key)
        noun, uses = twice[0][0], np.bincount(np.concatenate(folds))
        if is_accidental(int((uses > 1).sum()), int(np.count_nonzero(uses))):
            yield from leakage(names, "fold", noun)
        else:
            remedy = "That is expected of repeated random splits, and the intervals allow for it."
            yield note(
                "folds-overlap",
                f"The folds overlap: {count(len(names), noun)} in several",
                remedy,
                found=names,
            )
        return
