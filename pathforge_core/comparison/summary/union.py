"""All the samples of some folds or seeds, and the patients whom they belong to."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pathforge_core.model.arrays import Ints
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.problem import Problem, note, warn
from pathforge_core.model.samples import MIXED, UNITS, Categories
from pathforge_core.model.text import count, natural_key
from pathforge_core.workspace.scored_run import ScoredRun

#: What a reader adds to an id that comes twice.
_ROW = re.compile(r" \(row [0-9]+\)$")
#: Folds that share up to this many samples, or this share of them, were meant to share none.
_SLIPS, _SLIP_SHARE = 2, 0.02

#: A position in ``UNITS``, and a name.
_Unit = tuple[int, str]


@dataclass(frozen=True, slots=True, eq=False)
class Union:
    """Samples are in the order of their keys, so that a file's order changes no result."""

    labels: tuple[str, ...]
    truth: Ints
    #: Each sample's unit, numbered from 0, and each unit's kind and name.
    units: Ints
    named: list[_Unit]
    #: Each run's samples.
    rows: dict[ScoredRun, Ints]

    @classmethod
    def of(cls, scored_runs: Sequence[ScoredRun]) -> Self:
        """Patients may be known to one run only, such as when one of two files has the column."""
        known: dict[str, tuple[_Unit, str]] = {}
        keys, seen = {}, set[Hashable]()
        for scored in scored_runs:
            keys[scored] = (evaluation := scored.evaluate()).keys()
            if (
                look := (scored.summary.comparability.samples, *evaluation.samples.table.columns)
            ) not in seen:
                seen.add(look)
                strata = evaluation.strata()
                labels = map(strata.names.__getitem__, strata.codes.tolist())
                found = zip(_units(evaluation), labels, strict=True)
                for key, own in zip(keys[scored], found, strict=True):
                    known[key] = max(known.get(key, own), own)
        place = {key: at for at, key in enumerate(sorted(known))}
        truth = Categories.of([known[key][1] for key in place])
        numbers: dict[_Unit, int] = {}
        units = np.array([numbers.setdefault(known[key][0], len(numbers)) for key in place])
        rows = {scored: np.fromiter(map(place.get, own), np.intp) for scored, own in keys.items()}
        return cls(truth.names, truth.codes, units, list(numbers), rows)

    def unit_counts(self) -> dict[str, int]:
        """Count the units of each kind that occurs, from patients down."""
        kinds = Counter(kind for kind, _ in self.named)
        return {UNITS[kind]: kinds[kind] for kind in sorted(kinds, reverse=True)}

    def overlaps(self, runs: Sequence[ScoredRun], rounds: Sequence[Hashable]) -> Iterator[Problem]:
        """Say who is in several folds of one round, which is one cross-validation."""
        if any(scored.evaluate().numbering for scored in runs) and len(runs) > 1:
            yield warn(
                "Some files lack an id for each row, so their patients may be miscounted",
                "Files with the same labels in the same order are taken to hold the same samples, "
                "and others to share none. Add a column id, and a column patient.",
            )
        dealt: dict[Hashable, dict[str, Ints]] = {}
        for scored, own in zip(runs, rounds, strict=True):
            dealt.setdefault(own, {})[scored.summary.comparability.samples] = self.rows[scored]
        for folds in (list(each.values()) for each in dealt.values()):
            times = np.bincount(np.concatenate([np.unique(self.units[rows]) for rows in folds]))
            if not (twice := [self.named[at] for at in np.flatnonzero(times > 1)]):
                continue
            names = sorted((name for _, name in twice), key=natural_key)
            who = f"{count(len(twice), UNITS[twice[0][0]])} {'is' if len(twice) == 1 else 'are'}"
            again = np.bincount(np.concatenate(folds))
            if (again > 1).sum() <= max(_SLIPS, _SLIP_SHARE * np.count_nonzero(again)):
                remedy = (
                    "Models were then tested on someone they had learnt from. Split by patient."
                )
                yield warn(f"{who} in two folds that should be disjoint", remedy, found=names)
            else:
                remedy = "So it is with splits that are drawn afresh. The intervals allow for it."
                yield note(f"The folds overlap: {who} in several", remedy, found=names)
            return


def _units(evaluation: Evaluation) -> list[_Unit]:
    samples = evaluation.samples
    units = [(0, _ROW.sub("", name)) for name in samples.ids()]
    if evaluation.numbering:
        units = [(0, re.sub("^(?=row )", f"{evaluation.numbering} ", name)) for _, name in units]
    for kind, level in samples.table.unit_columns.items():
        pairs = zip(samples.texts_of(samples.table.columns[level]), units, strict=True)
        units = [unit if name in ("", MIXED) else (kind, name) for name, unit in pairs]
    return units
