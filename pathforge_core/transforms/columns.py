"""Overriding the inferred column mapping of some runs, as a link can request."""

from collections.abc import Sequence
from dataclasses import dataclass

from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.run import Run
from pathforge_core.model.transform import Transform
from pathforge_core.tasks.classification.run import ClassifierRun


@dataclass(frozen=True)
class OverrideColumns(Transform):
    #: Pairs of a run id and its column mapping.
    mappings: tuple[tuple[str, ColumnMapping], ...]

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        mappings = dict(self.mappings)
        return [
            run.read_as(mappings[run.id])
            if isinstance(run, ClassifierRun) and run.id in mappings
            else run
            for run in runs
        ]
