"""A run's ``manifest.json``, in its 12-key form or with ``combo_cfg`` and sample-id lists."""

import json
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, field_validator

from pathforge_core.formats.documents import check_extent, read_json

_NORMALISED = re.compile(r"(.+)_(reinhard|macenko)", re.IGNORECASE)


class Manifest(BaseModel):
    """The keys that are used. Others are kept, to be shown and written back."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    tiling_id: str
    feature_extraction: str
    slide_representation: str
    slide_representation_params: dict[str, Any] | None = None
    search_method: str
    search_params: dict[str, Any] | None = None
    representation_id: str = ""
    aggregation_level: Literal["slide", "case", "patient"] = "slide"
    exclusion_level: Literal["none", "slide", "case", "patient"] = "patient"
    num_queries: int | None = None
    num_reference_items: int | None = None
    top_k_saved: int | None = None
    combo_cfg: dict[str, Any] | None = None
    query_sample_ids: list[str] | None = None
    reference_sample_ids: list[str] | None = None

    @field_validator("aggregation_level", "exclusion_level", mode="before")
    @classmethod
    def _level(cls, value: Any) -> str:
        return str(value).strip().lower()

    @field_validator("slide_representation_params", "search_params", "combo_cfg")
    @classmethod
    def _shallow(cls, value: Any) -> Any:
        check_extent(value)
        return value

    def extractor(self) -> tuple[str, str | None]:
        """Split the joined feature name into the extractor and its colour normalisation."""
        stated = (self.combo_cfg or {}).get("color_norm")
        if isinstance(stated, str) and stated:
            ending = re.compile(f"_{re.escape(stated)}$", re.IGNORECASE)
            return ending.sub("", self.feature_extraction), stated
        # PathForge allows two normalisations, so these endings can mean nothing else.
        match = _NORMALISED.fullmatch(self.feature_extraction)
        return (match[1], match[2]) if match else (self.feature_extraction, None)

    def settings(self) -> dict[str, str]:
        """Return the run's settings as text.

        A method's parameters are named ``method.parameter``.
        """
        features, normalisation = self.extractor()
        return {
            "features": features,
            "color_norm": (normalisation or "none").lower(),
            "tiling": self.tiling_id,
            "representation": self.slide_representation,
            **flat_settings(self.slide_representation_params or {}, "representation."),
            "search": self.search_method,
            **flat_settings(self.search_params or {}, "search."),
            "level": self.aggregation_level,
            "exclusion": self.exclusion_level,
        }


def read_manifest(path: Path) -> Manifest:
    return read_json(path, Manifest)


def flat_settings(values: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """Write nested settings as dotted names with text values. ``1`` and ``1.0`` read the same."""
    flat: dict[str, str] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= flat_settings(value, f"{prefix}{name}.")
        elif isinstance(value, str):
            flat[f"{prefix}{name}"] = value
        else:
            flat[f"{prefix}{name}"] = json.dumps(value, default=str).removesuffix(".0")
    return flat
