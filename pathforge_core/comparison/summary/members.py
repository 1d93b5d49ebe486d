"""What a cell averages: a run, or a part of a run whose file has a column of folds or cohorts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pathforge_core.model.settings import COHORT, is_fold, repeats_in
from pathforge_core.workspace.entry import Entry

_COHORT_COLUMNS = (COHORT, "dataset")


class Member(NamedTuple):
    entry: Entry
    #: The run's own, with its fold and with what else it was measured on.
    settings: Mapping[str, str]

    @property
    def samples(self) -> str:
        """Stand for its samples. Blank where they are unknown."""
        return (
            self.entry.summary.comparability.samples or self.entry.summary.comparability.experiment
        )

    @property
    def repeat(self) -> str:
        """Write ``fold 2, seed 1``."""
        return ", ".join(map(" ".join, repeats_in(self.settings).items()))


def members_of(entries: Sequence[Entry]) -> Iterator[Member]:
    for entry in entries:
        run, scope = entry.run, entry.scope
        measured = {
            "experiment": run.experiment * (COHORT not in run.settings),
            "labels": entry.summary.comparability.label_column,
        }
        settings = {**run.settings, **{key: value for key, value in measured.items() if value}}
        if not (columns := splitting_columns(entry)):
            yield Member(entry, settings)
            continue
        samples = entry.evaluate().samples
        others = tuple(pair for pair in scope.slices if pair[0] not in columns)
        texts = (samples.texts_of(samples.table.columns[column]) for column in columns)
        for values in filter(all, dict.fromkeys(zip(*texts, strict=True))):
            pairs = tuple(zip(columns, values, strict=True))
            own = scope._replace(slices=others + pairs)
            part = replace(entry, scope=own, summary=run.summarize(own), values={})
            yield Member(part, settings | dict(pairs))


def splitting_columns(entry: Entry) -> list[str]:
    """Name the columns that split a run's own samples into cohorts or folds."""
    groupings = entry.summary.groupings if entry.summary.is_recomputed else {}
    return [
        name
        for name, values in groupings.items()
        if len(values) > 1 and (name in _COHORT_COLUMNS or all(is_fold(name, x) for x in values))
    ]
