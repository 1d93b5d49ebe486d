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

#: Some of a column's cells, by their rows' names.
Cells = dict[str, list[CellMember]]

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


def comparable_cells(cells: Cells, metric: Metric) -> list[Cells]:
    """Split a column's cells. The largest set of comparable cells comes first."""
    rows, sets = list(cells), comparable_sets(runs_of(cells), metric)
    alike = ({rows[at]: cells[rows[at]] for at in positions} for positions in sets)
    return sorted(alike, key=_size, reverse=True)


def estimates_of(cells: Cells, metric: Metric) -> Estimates:
    groups = runs_of(cells)
    if not all(scored.lists_samples for runs in groups for scored in runs):
        return Estimates([_saved_interval(runs, metric) for runs in groups])
    try:
        return bootstrap_estimates(groups, rounds_of(cells), metric)
    except InputError as error:
        warning = replace(error.problem, severity="warning")
        return Estimates([_UNKNOWN] * len(cells), problems=(warning,))


def runs_of(cells: Cells) -> tuple[ScoredRuns, ...]:
    return tuple(tuple(member.scored for member in members) for members in cells.values())


def rounds_of(cells: Cells) -> tuple[Hashable, ...]:
    """Say which runs of the first cell are folds of one cross-validation."""
    first = next(iter(cells.values()))
    return tuple(frozenset(without_fold(member.settings).items()) for member in first)


def _size(cells: Cells) -> tuple[int, int, int]:
    """Return the number of cells, and the runs and the samples of the fullest one."""
    fullest = max(cells.values(), key=len)
    samples = sum(member.scored.summary.comparability.sample_count or 0 for member in fullest)
    return len(cells), len(fullest), samples


def _saved_interval(scored_runs: ScoredRuns, metric: Metric) -> tuple[float, float, bool | None]:
    saved = scored_runs[0].run.saved_value(metric) if len(scored_runs) == 1 else None
    return (saved.low, saved.high, None) if saved else _UNKNOWN


@cached
def bootstrap_estimates(
    cells: tuple[ScoredRuns, ...], rounds: tuple[Hashable, ...], metric: Metric
) -> Estimates:
    """Resample comparable cells. ``rounds`` is from ``rounds_of``."""
    aligned = align_cells(cells)
    bootstrap = CellBootstrap(aligned, metric)
    lows, highs = bootstrap.intervals().tolist()
    figures = list(zip(lows, highs, bootstrap.ties(), strict=True))
    problems = *_fold_overlaps(aligned, rounds), *too_few_units(aligned, metric)
    return Estimates(figures, len(aligned.truth), aligned.unit_counts, problems, bootstrap.draws())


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
            cause = f"The folds overlap: {count(len(names), noun)} in several"
            yield note("folds-overlap", cause, remedy, found=names)
        return
