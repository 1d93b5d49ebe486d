"""Ignoring labels, and merging classes into groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pathforge_core.model.run import Run
from pathforge_core.model.scope import Pairs
from pathforge_core.model.transform import Transform


class _LabelTransform(Transform):
    def applies_to(self, run: Run) -> bool:
        """Exclude runs without classes, and those whose metrics cannot be recomputed."""
        return run.task.has_samples and run.has_predicted_labels


@dataclass(frozen=True)
class IgnoreLabels(_LabelTransform):
    labels: tuple[str, ...]

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        return [replace(run, ignored_labels=self.labels) for run in runs]

    def describe(self) -> str:
        return f"Samples labelled {' or '.join(self.labels)} are left out."


@dataclass(frozen=True)
class GroupClasses(_LabelTransform):
    #: The name of the class map's column, and each class with its group in that column.
    column: str
    groups: Pairs

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        return [replace(run, groups=self.groups) for run in runs]

    def describe(self) -> str:
        return f"Classes are grouped by {self.column}."
