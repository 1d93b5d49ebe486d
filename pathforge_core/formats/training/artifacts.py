"""PathForge's ``training_artifacts``: a model's validation summary, without sample ids."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, RootModel, model_validator

from pathforge_core.formats import limits
from pathforge_core.formats.documents import read_json, read_json_object, validated
from pathforge_core.formats.files import blaming

CURVES_FILE = "val_curves.json"
METRICS_FILE = "val_metrics.json"

#: For each class, the curve's coordinates by name, and perhaps its area.
Curves = dict[str, dict[str, list[float] | float | None]]


class ClassCurves(BaseModel):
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


class RegressionCurves(BaseModel):
    true: list[float]
    pred: list[float]

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.true) != len(self.pred):
            raise ValueError("true and pred need the same length")
        return self


class RiskGroup(BaseModel):
    n: int = 0
    times: list[float] = []
    survival: list[float] = []


class KaplanMeier(BaseModel):
    """The groups are split at the median risk. Both are empty below two events."""

    high_risk: RiskGroup = RiskGroup()
    low_risk: RiskGroup = RiskGroup()


class SurvivalCurves(BaseModel):
    kaplan_meier: KaplanMeier = KaplanMeier()
    c_index_times: list[float] = []
    c_index_curve: list[float | None] = []
    evaluation_times: list[float] = []
    td_auc: list[float | None] = []
    brier_times: list[float] = []
    brier_score_curve: list[float | None] = []


TrainingCurves = ClassCurves | RegressionCurves | SurvivalCurves


def read_training_curves(path: Path) -> TrainingCurves:
    with blaming(path):
        if "pred" in (document := read_json_object(path)):
            return validated(document, RegressionCurves)
        if document.keys() & SurvivalCurves.model_fields.keys():
            return validated(document, SurvivalCurves)
        return validated(document, ClassCurves)


def read_training_metrics(path: Path) -> dict[str, float | None]:
    return read_json(path, RootModel[dict[str, float | None]]).root
