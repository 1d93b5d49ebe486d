"""What a cell averages: a run, or one fold of a run whose file has a column of folds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pathforge_core.model.settings import COHORT, is_fold, repeats_in
from pathforge_core.workspace.entry import Entry


class Member(NamedTuple):
    entry: Entry
    #: The run's own, with its fold and with what else it was measured on.
    settings: Mapping[str, str]

    @property
    def samples(self) -> str:
        """Stand for its samples. Blank where they are unknown."""
        return self.entry.card.basis.samples or self.entry.card.basis.experiment

    @property
    def repeat(self) -> str:
        """Write ``fold 2, seed 1``."""
        return ", ".join(map(" ".join, repeats_in(self.settings).items()))


def members_of(entries: Sequence[Entry]) -> Iterator[Member]:
    for entry in entries:
        run, scope = entry.run, entry.scope
        measured = {
            "experiment": run.experiment * (COHORT not in run.settings),
            "labels": entry.card.basis.label_column,
        }
        settings = {**run.settings, **{key: value for key, value in measured.items() if value}}
        if not (column := fold_column(entry)):
            yield Member(entry, settings)
            continue
        others = tuple(pair for pair in scope.slices if pair[0] != column)
        for fold in entry.evaluate().samples.column(column).present():
            own = scope._replace(slices=(*others, (column, fold)))
            part = replace(entry, scope=own, card=run.scorecard(own), values={})
            yield Member(part, {**settings, column: fold})


def fold_column(entry: Entry) -> str:
    """Name the column that splits a run's own samples into folds, if it has one."""
    groupings = entry.card.groupings if entry.card.scored else {}
    folds = (
        name
        for name, values in groupings.items()
        if len(values) > 1 and all(is_fold(name, value) for value in values)
    )
    return next(folds, "")
