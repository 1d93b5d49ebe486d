"""``evaluation_metrics.json``: the metrics that PathForge saved for a run."""

import re
from pathlib import Path
from typing import Annotated, Any, NotRequired

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator
from typing_extensions import TypedDict

from pathforge_core.formats.documents import read_json

FILE_NAME = "evaluation_metrics.json"
_BUILT_IN = re.compile(r"(hit|precision|map|ndcg|mmv|macro_f1)_at_[0-9]+")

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

    @field_validator("metrics", mode="before")
    @classmethod
    def _without_odd_plug_ins(cls, metrics: Any) -> Any:
        """Drop plug-in metrics of another shape, which would invalidate the whole file."""
        if not isinstance(metrics, dict):
            return metrics
        return {
            key: item for key, item in metrics.items() if _BUILT_IN.fullmatch(key) or _fits(item)
        }

    @property
    def nbytes(self) -> int:
        return sum(600 + 150 * len(item.get("per_label", ())) for item in self.metrics.values())


def read_evaluation(path: Path) -> SavedEvaluation:
    return read_json(path, SavedEvaluation)


def _fits(item: Any) -> bool:
    try:
        TypeAdapter(Payload).validate_python(item)
    except ValueError:
        return False
    return True
