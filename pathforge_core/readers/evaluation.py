"""``evaluation_metrics.json``: the metrics that PathForge saved for a run."""

from pathlib import Path
from typing import Annotated, NotRequired

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from pathforge_core.readers.documents import read_json

FILE_NAME = "evaluation_metrics.json"

Finite = Annotated[float, Field(allow_inf_nan=False)]


class Payload(TypedDict):
    """One metric, in PathForge's schema."""

    k: NotRequired[int]
    macro: Finite
    micro: Finite
    per_label: NotRequired[dict[str, Finite]]
    counts: NotRequired[dict[str, int]]
    counts_per_label: NotRequired[dict[str, int]]


class _EvaluatedManifest(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    reference_dataset_names: list[str] | None = None


class SavedEvaluation(BaseModel):
    """The file's ``combo_cfg`` is left unread: PathForge can put a sibling run's there."""

    label_column: str = "category"
    manifest: _EvaluatedManifest = _EvaluatedManifest()
    metrics: dict[str, Payload]

    @property
    def nbytes(self) -> int:
        return sum(600 + 150 * len(item.get("per_label", ())) for item in self.metrics.values())


def read_evaluation(path: Path) -> SavedEvaluation:
    return read_json(path, SavedEvaluation)
