"""Overriding the inferred column mapping of some runs, as a link can request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.run import Run
from pathforge_core.model.transform import Transform
from pathforge_core.tasks.predictions.run import FileRun


@dataclass(frozen=True)
class OverrideColumns(Transform):
    #: Each column mapping with the id of its run, or of the header of all its files.
    mappings: tuple[tuple[str, ColumnMapping], ...]

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        mappings = dict(self.mappings)
        return [_overridden(run, mappings) for run in runs]


def _overridden(run: Run, mappings: Mapping[str, ColumnMapping]) -> Run:
    if not isinstance(run, FileRun):
        return run
    ids = run.id, run.identity.whole, run.spec.header_id
    mapping = next(filter(None, map(mappings.get, ids)), None)
    return run.read_as(mapping) if mapping else run
