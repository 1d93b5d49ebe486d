"""A PathForge config. Only the keys declared here are kept, so secrets in it are discarded."""

from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from pathforge_core.formats import limits
from pathforge_core.formats.documents import parse_yaml, validated
from pathforge_core.formats.files import decode, reading
from pathforge_core.formats.manifest import flat_settings
from pathforge_core.model.text import as_number

CONFIG_SUFFIXES = (".yaml", ".yml")

Entries = Annotated[list[Any], BeforeValidator(lambda one: one if type(one) is list else [one])]


class _Section(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        return {name: value for name, value in keys.items() if value is not None}


class _Experiment(_Section):
    project_name: str = ""
    project_root: str = ""
    annotation_file: str = ""
    task: str = ""


class _Training(_Section):
    best_epoch_based_on: str = "val_loss"


class _Dataset(_Section):
    name: str
    slides_dir: str = ""
    artifacts_dir: str = ""
    used_for: str = "ignore"


class _Evaluation(_Section):
    label_column: str = ""
    metrics: Entries = []


class _Grid(_Section):
    """The defaults are PathForge's."""

    tile_px: Entries = [256]
    tile_mpp: Entries = [0.5]
    feature_extraction: Entries = []
    color_norm: Entries = []
    retrieval_representation: Entries = []
    search_strategy: Entries = []


class Config(_Section):
    experiment: _Experiment
    datasets: list[_Dataset] = []
    evaluation: _Evaluation = _Evaluation()
    benchmark_parameters: _Grid = _Grid()
    mil: _Training = _Training()

    def reference_datasets(self) -> tuple[str, ...]:
        roles = ("reference", "query_reference")
        return tuple(item.name for item in self.datasets if item.used_for.lower() in roles)

    def combinations(self) -> list[dict[str, str]]:
        """Return the retrieval grid, in the terms of ``Manifest.settings``."""
        grid = self.benchmark_parameters
        axes = [
            grid.tile_px,
            grid.tile_mpp,
            grid.feature_extraction,
            grid.color_norm or [None],
            grid.retrieval_representation,
            grid.search_strategy,
        ]
        limits.at_most(limits.CONFIG_VALUES, prod(map(len, axes)), "combinations in the grid")
        return [_settings(*map(_entry, combination)) for combination in product(*axes)]


def read_config(path: Path) -> Config:
    with reading(path, limits.CONFIG_BYTES):
        return validated(parse_yaml(decode(path.read_bytes())), Config)


def _entry(entry: Any) -> tuple[Any, dict[str, Any]]:
    """Split a grid entry, which is a bare value or ``{value: {parameters}}``."""
    if not isinstance(entry, dict) or not entry:
        return entry, {}
    value, parameters = next(iter(entry.items()))
    return value, parameters if isinstance(parameters, dict) else {}


def _settings(*entries: tuple[Any, dict[str, Any]]) -> dict[str, str]:
    (px, _), (mpp, _), (features, _), (norm, _), representation, search = entries
    return {
        "features": str(features),
        "color_norm": str(norm or "none").lower(),
        "tiling": f"{as_number(str(px)) or px}px_{as_number(str(mpp)) or mpp}mpp",
        "representation": str(representation[0]),
        **flat_settings(representation[1], "representation."),
        "search": str(search[0]),
        **flat_settings(search[1], "search."),
    }
