"""PathForge's ``training_artifacts``: a trained classifier's summary, with no per-sample rows."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, RootModel, model_validator

from pathforge_core.formats import limits
from pathforge_core.formats.documents import read_json

CURVES_FILE = "val_curves.json"
METRICS_FILE = "val_metrics.json"

#: For each class, the curve's coordinates by name, and perhaps its area.
Curves = dict[str, dict[str, list[float] | float | None]]


class TrainingCurves(BaseModel):
    """The rows of ``confusion_matrix`` are true labels."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    labels: list[str]
    confusion_matrix: list[list[NonNegativeInt]]
    roc_curves: Curves = {}
    pr_curves: Curves = {}
    calibration_curves: Curves = {}

    @model_validator(mode="after")
    def _square(self) -> Self:
        matrix = self.confusion_matrix
        if {len(matrix), *map(len, matrix)} != {len(set(self.labels))}:
            raise ValueError("the confusion matrix needs a row and a column for each label")
        if not 0 < sum(map(sum, matrix)) <= limits.TABLE_CELLS:
            raise ValueError(f"the confusion matrix must count 1 to {limits.TABLE_CELLS:,} samples")
        return self


def read_training_curves(path: Path) -> TrainingCurves:
    return read_json(path, TrainingCurves)


def read_training_metrics(path: Path) -> dict[str, float | None]:
    return read_json(path, RootModel[dict[str, float | None]]).root
