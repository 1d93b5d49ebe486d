"""Lining runs up on their samples, for rankings, comparisons and the summary table alike.

What is compared is always a cell: the mean over some runs, such as the folds of one method. A
single run is a cell of one run.
"""

import itertools
import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.model.arrays import Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.samples import GROUP, UNITS, Categories
from pathforge_core.model.text import natural_key, shared_spellings
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.repeats import Repeat, RepeatedOutcomes
from pathforge_core.stats.row_order import name_ranks
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.workspace.scored_run import ScoredRun

SAME_VARIANT = "Give the runs the same classes in one order, or use `positive_class`."
#: What a reader puts in place of a missing id, or adds to a blank or repeated one.
_ROW_NUMBER = re.compile(r"^row [0-9]+$| \(row [0-9]+\)$")
#: The kind of unit of a row that has no id at all. It is counted as a sample.
_ROW = -1


class Placement(NamedTuple):
    """Where one run's samples are among the aligned ones."""

    #: The run's rows, and their positions among the aligned samples, which ascend.
    rows: Ints
    positions: Ints
    #: The aligned code of each of the run's labels, and last ``ABSTAIN``, where -1 finds it.
    recoded: Ints

    def moved(self, new_positions: Ints) -> "Placement":
        """Move each aligned sample to a new position, or drop it where that is -1."""
        positions = new_positions[self.positions]
        order = positions.argsort()[np.count_nonzero(positions < 0) :]
        return Placement(self.rows[order], positions[order], self.recoded)


@dataclass(frozen=True, slots=True, eq=False)
class AlignedSamples:
    """The samples that every cell has in at least one of its runs.

    They are sorted by id, or else by content, so that the order of a file's rows changes no result.
    """

    cells: tuple[ScoredRuns, ...]
    places: dict[ScoredRun, Placement]
    #: The names of the strata, which are the classes if there are any, and each sample's stratum.
    labels: tuple[str, ...]
    truth: Ints
    strata: BootstrapStrata
    #: The kind and name of each unit, and the number of units of each kind, from patients down.
    unit_names: list[tuple[str, str]]
    unit_counts: dict[str, int]
    #: If the content of several runs sets the order: each run's rows as it alone would order them.
    #: Its own interval comes from these, so that it does not depend on the runs beside it.
    own_rows: dict[ScoredRun, Ints]

    @classmethod
    def of(cls, cells: tuple[ScoredRuns, ...]) -> Self:
        """Raise ``InputError`` if the cells share no sample, or a run does not list its samples."""
        evaluations = {scored: _with_samples(scored) for cell in cells for scored in cell}
        labels, places, size = _place_by_key(cells, evaluations)
        distinct = dict(
            {each.signature(): (run, each) for run, each in evaluations.items()}.values()
        )
        truth = np.empty(size, np.intp)
        for scored, evaluation in distinct.items():
            rows, positions, recoded = places[scored]
            truth[positions] = recoded[evaluation.strata().codes[rows]]
        kinds, names = _units(distinct, places, size)
        without_ids = {
            scored: evaluations[scored].content_ranks()[places[scored].rows]
            for scored, *others in sorted(cells, key=lambda cell: cell[0].id)
            if not others and evaluations[scored].row_id_prefix
        }
        own_rows = {}
        if without_ids:
            # Rows without ids are interchangeable within a unit and a stratum.
            owners = Categories.of(np.where(kinds == _ROW, "", names).tolist(), ordered=False)
            blocks = truth, name_ranks(owners), -kinds
            order = np.lexsort([*reversed(without_ids.values()), *blocks])
            for scored, ranks in without_ids.items() if len(without_ids) > 1 else ():
                own_rows[scored] = places[scored].rows[np.lexsort([ranks, *blocks])]
            new_positions = order.argsort()
            places = {scored: place.moved(new_positions) for scored, place in places.items()}
            truth, kinds, names = truth[order], kinds[order], names[order]
        numbers: dict[tuple[str, str], int] = {}
        named = zip(map(UNITS.__getitem__, kinds.clip(0).tolist()), names.tolist(), strict=True)
        units = np.array([numbers.setdefault(unit, len(numbers)) for unit in named])
        sizes = Counter(kind for kind, _ in numbers)
        counts = {kind: sizes[kind] for kind in reversed(UNITS) if kind in sizes}
        strata = BootstrapStrata.of(truth, units)
        return cls(cells, places, labels, truth, strata, list(numbers), counts, own_rows)

    @property
    def unit(self) -> str:
        """What is resampled: patient, case, slide, sample, or group for a mix of those."""
        return next(iter(self.unit_counts)) if len(self.unit_counts) == 1 else GROUP

    @property
    def nbytes(self) -> int:
        arrays = {id(place.rows): place.rows.nbytes for place in self.places.values()}
        per_sample = 90 + 16 * len(self.own_rows)
        return per_sample * len(self.truth) + 2 * sum(arrays.values()) + 120 * len(self.unit_names)

    def outcomes(self, scored: ScoredRun, metric: Metric, *, paired: bool = True) -> Outcomes:
        """Return one run's outcomes on those of the aligned samples that it has."""
        rows, positions, recoded = self.places[scored]
        rows = rows if paired else self.own_rows.get(scored, rows)
        outcomes = scored.evaluate().outcomes(metric)
        # An outcome may refer to a label by name, so each keeps this run's spelling.
        own = dict(zip(recoded.tolist(), scored.evaluate().strata().names, strict=False))
        labels = tuple(own.get(code, name) for code, name in enumerate(self.labels))
        return outcomes.arranged(rows, labels, self.truth[positions], recoded)

    def cell_outcomes(self, cell: ScoredRuns, metric: Metric, *, paired: bool = True) -> Outcomes:
        """Return the outcomes of the mean over a cell's runs, on all the aligned samples."""
        if len(cell) == 1:
            return self.outcomes(cell[0], metric, paired=paired)
        repeats = [Repeat(self.outcomes(run, metric), self.places[run].positions) for run in cell]
        return RepeatedOutcomes.of(self.labels, self.truth, repeats, metric.average)

    def are_copies(self, cell: ScoredRuns, other: ScoredRuns, metric: Metric) -> bool:
        """Return whether two cells' runs have the same scores or hits, and the same results."""
        return len(cell) == len(other) and all(
            self._is_copy(*pair, metric) for pair in zip(cell, other, strict=True)
        )

    def _is_copy(self, scored: ScoredRun, other: ScoredRun, metric: Metric) -> bool:
        ours, theirs = (each.evaluate().outputs() for each in (scored, other))
        if ours is None or theirs is None:
            return False
        ours, theirs = ours[self.places[scored].rows], theirs[self.places[other].rows]
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=0, atol=1e-12):
            return False
        results = [self.outcomes(each, metric).per_sample() for each in (scored, other)]
        return np.allclose(results[0], results[1])

    def decisions(self, scored: ScoredRun, k: int) -> Decisions:
        rows, positions, recoded = self.places[scored]
        decisions = scored.evaluate().categorical().decisions(k).take(rows)
        truth, predicted = self.truth[positions], recoded[decisions.predicted]
        return replace(decisions, labels=self.labels, truth=truth, predicted=predicted)

    def single_unit_labels(self) -> list[str]:
        """Return the labels that have only one unit, in a cohort of several units."""
        sizes = self.strata.units_per_label(len(self.labels))
        return [self.labels[code] for code in np.flatnonzero(sizes == 1) if self.strata.can_vary]


@cached
def align_cells(cells: tuple[ScoredRuns, ...]) -> AlignedSamples:
    return AlignedSamples.of(cells)


def align(scored_runs: ScoredRuns) -> AlignedSamples:
    """Line single runs up on the samples that they share."""
    return align_cells(tuple((scored,) for scored in scored_runs))


def other_variant(metric: Metric) -> str:
    return f"{metric.title} is not for the same classes, or order of classes, in every run"


def _place_by_key(
    cells: tuple[ScoredRuns, ...], evaluations: dict[ScoredRun, Evaluation]
) -> tuple[tuple[str, ...], dict[ScoredRun, Placement], int]:
    """Return the labels, each run's place among the sorted shared keys, and their number."""
    # Runs usually list the same samples in the same order, and then share all of this work.
    layouts: dict[tuple[tuple[str, ...], tuple[str, ...]], int] = {}
    by_signature: dict[Hashable, int] = {}
    layout_of = {}
    for scored, evaluation in evaluations.items():
        if (signature := evaluation.signature()) not in by_signature:
            layout = tuple(evaluation.keys()), evaluation.strata().names
            by_signature[signature] = layouts.setdefault(layout, len(layouts))
        layout_of[scored] = by_signature[signature]
    keys = [each for each, _ in layouts]
    distinct_cells = {frozenset(map(layout_of.__getitem__, cell)) for cell in cells}
    shared = sorted(
        set.intersection(*(set[str]().union(*(keys[at] for at in cell)) for cell in distinct_cells))
    )
    if not shared:
        cause = f"These runs share no {cells[0][0].task.sample}"
        raise refuse("no-shared-samples", cause, "Compare runs that were made on the same data.")
    spellings = shared_spellings(names for _, names in layouts)
    labels = tuple(sorted(set(spellings.values()), key=natural_key))
    code_of = {name: code for code, name in enumerate(labels)}
    code_of |= {name: code_of[usual] for name, usual in spellings.items()}
    position_of = dict(zip(shared, itertools.count()))
    places = []
    for run_keys, names in layouts:
        positions = np.fromiter(map(position_of.get, run_keys, itertools.repeat(-1)), np.intp)
        rows, recoded = np.arange(len(run_keys)), np.array([*map(code_of.get, names), ABSTAIN])
        places.append(Placement(rows, rows, recoded).moved(positions))
    return labels, {scored: places[at] for scored, at in layout_of.items()}, len(shared)


def _units(
    evaluations: dict[ScoredRun, Evaluation], places: dict[ScoredRun, Placement], size: int
) -> tuple[Ints, NDArray[np.object_]]:
    """Return each aligned sample's kind of unit, as an index into ``UNITS``, and its unit's name.

    Patients may be known to one run only, such as when one of two files has the column. A sample
    takes the coarsest kind that any run knows, from the run that has the fewest units.
    """
    candidates: dict[Hashable, tuple[Ints, Ints, list[str]]] = {}
    for scored, evaluation in evaluations.items():
        rows, positions, _ = place = places[scored]
        samples = evaluation.samples
        table = samples.table
        columns = (tuple(samples.texts_of(table.columns[c])) for c in table.unit_columns.values())
        if (key := (id(place), *table.unit_columns, *columns)) not in candidates:
            kinds, names = samples.take(rows).named_units()
            if evaluation.row_id_prefix:
                # Rows that repeat an id are one unit. A row without an id is a unit of its own.
                for at in np.flatnonzero(kinds == 0).tolist():
                    if given_id := _ROW_NUMBER.sub("", names[at]):
                        names[at] = given_id
                    else:
                        kinds[at] = _ROW
                        names[at] = f"{evaluation.row_id_prefix} {names[at].strip()}"
            candidates[key] = positions, kinds, names
    # Each run spells a patient in one way, but another fold may spell them differently.
    of_runs = [dict.fromkeys(names) for *_, names in candidates.values()]
    spellings = shared_spellings(of_runs) if len(of_runs) > 1 else {}
    all_kinds, all_names = np.full(size, _ROW - 1), np.empty(size, object)
    for positions, kinds, names in sorted(candidates.values(), key=lambda c: len(set(c[2]))):
        is_coarser = kinds > all_kinds[positions]
        all_kinds[positions[is_coarser]] = kinds[is_coarser]
        all_names[positions[is_coarser]] = np.array(names, object)[is_coarser]
    return all_kinds, np.array(list(map(spellings.get, all_names, all_names)), object)


def _with_samples(scored: ScoredRun) -> Evaluation:
    evaluation = scored.evaluate()
    if evaluation.summary_only:
        raise InputError(scored.run.attribute(evaluation.summary_only))
    return evaluation
