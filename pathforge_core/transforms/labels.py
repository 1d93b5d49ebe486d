"""Ignoring labels, merging classes into groups, and choosing the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.run import Run
from pathforge_core.model.scope import Pairs
from pathforge_core.model.transform import Transform
from pathforge_core.tasks.predictions.run import PredictingRun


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


@dataclass(frozen=True)
class ChoosePositive(Transform):
    """Make a class the positive one, without changing which class a single score is for."""

    name: str

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        return [
            run.then(self) if isinstance(run, PredictingRun) and run.task.has_classes else run
            for run in runs
        ]

    def transform_rows(self, raw: RawPredictions) -> RawPredictions:
        if len(raw.classes) != 2 or self.name not in raw.classes:
            return raw
        return replace(raw, positive=raw.classes.index(self.name), knows_positive=True)
