"""A ``training_artifacts`` folder, which every successful run overwrites."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.training.artifacts import (
    CURVES_FILE,
    METRICS_FILE,
    ClassCurves,
    TrainingCurves,
    read_training_curves,
    read_training_metrics,
)
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.cache import cached, read_cached
from pathforge_core.runtime.stamp import Stamped, stamp_named

FOLDER = "training_artifacts"

#: PathForge logs in single precision.
_TOLERANCE = 1e-6


class Artifacts(NamedTuple):
    curves_file: Stamped
    metrics_file: Stamped

    @classmethod
    def of(cls, folder: Path) -> "Artifacts":
        return cls(stamp_named(folder, CURVES_FILE), stamp_named(folder, METRICS_FILE))

    @property
    def folder(self) -> Path:
        return self.curves_file.path.parent

    @property
    def exists(self) -> bool:
        return self.curves_file.exists or self.metrics_file.exists

    def curves(self) -> TrainingCurves:
        return read_cached(read_training_curves, self.curves_file)

    def readable_curves(self) -> TrainingCurves | None:
        with suppress(InputError):
            return self.curves() if self.curves_file.exists else None
        return None

    def metrics(self) -> dict[str, float]:
        """Return the saved metrics that have a finite value, or none if the file cannot be read."""
        with suppress(InputError):
            return _metrics(self.metrics_file) if self.metrics_file.exists else {}
        return {}

    def agree_with(self, logged: Mapping[str, float]) -> bool | None:
        """Return whether the saved metrics match ``logged``, or None if they share none."""
        saved = self.metrics()
        shared = [are_close(saved[name], logged[name]) for name in saved.keys() & logged.keys()]
        return all(shared) if shared else None

    def lacks_a_class(self, curves: ClassCurves) -> bool:
        numbers = list(map(str, range(len(curves.labels))))
        has_gap = all(map(str.isdecimal, curves.labels)) and curves.labels != numbers
        return has_gap or not self.counts_all(curves)

    def counts_all(self, curves: ClassCurves) -> bool:
        """Return whether the confusion matrix counts every sample.

        PathForge's matrix has only the classes of the validation set, and drops samples that
        are predicted as any other.
        """
        matrix = np.array(curves.confusion_matrix)
        right, sizes = matrix.diagonal(), matrix.sum(axis=1)
        recalls = right[sizes > 0] / sizes[sizes > 0]
        from_matrix = {"accuracy": right.sum() / sizes.sum(), "balanced_accuracy": recalls.mean()}
        if (agrees := self.agree_with(from_matrix)) is not None:
            return agrees
        return curves.labels == list(map(str, range(len(curves.labels))))


def are_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)


@cached
def _metrics(file: Stamped) -> dict[str, float]:
    read = read_training_metrics(file.path).items()
    return {name: value for name, value in read if value is not None and math.isfinite(value)}
