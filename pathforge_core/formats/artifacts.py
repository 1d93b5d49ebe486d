"""PathForge's HDF5 files: a slide's artifact, and a sample's cached representation."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.model.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Representation:
    """``patches`` has shape (selected, 2): the corners of the patches, in level-0 pixels."""

    shape: tuple[int, ...]
    parameters: dict[str, Any]
    patches: Floats
    slides: list[str]


@dataclass(frozen=True, slots=True, eq=False)
class Tiles:
    """``boxes`` has shape (tiles, 4): x, y, width and height in level-0 pixels."""

    boxes: Floats
    #: Level-0 pixels per thumbnail pixel, across and down; None without a thumbnail.
    downscale: tuple[float, float] | None


def read_thumbnail(path: Path) -> bytes | None:
    """Return the JPEG in a slide's artifact. PathForge stores one only when asked to."""
    with reading(path, sys.maxsize), _open(path) as file:
        if "thumbnail/image" not in file:
            return None
        return _values(file["thumbnail/image"]).tobytes()


def read_tiles(path: Path, tiling: str) -> Tiles:
    with reading(path, sys.maxsize), _open(path) as file:
        coords = file.get(f"bags/{tiling}/coords")
        boxes = np.empty((0, 4)) if coords is None else _values(coords)[:, :4].astype(float)
        if "thumbnail/spec" not in file:
            return Tiles(boxes, None)
        spec = json.loads(_values(file["thumbnail/spec"]))
        return Tiles(boxes, (float(spec["downscale_x"]), float(spec["downscale_y"])))


def read_representation(path: Path, tiling: str, representation_id: str) -> Representation | None:
    with reading(path, sys.maxsize), _open(path) as file:
        group = file.get(f"bags/{tiling}/retrieval_representations/{representation_id}")
        if group is not None and "embedding" not in group:
            # A case or patient has one more level, named after the slides in it.
            group = next((group[name] for name in group if name.startswith("members_")), None)
        if group is None:
            return None
        coords = group.get("additional_data/selected_coords")
        slides = group.get("additional_data/source_slide_ids")
        return Representation(
            shape=group["embedding"].shape,
            parameters=dict(json.loads(_values(group["params"]))) if "params" in group else {},
            patches=np.empty((0, 2)) if coords is None else _values(coords)[:, :2].astype(float),
            slides=[] if slides is None else [name.decode() for name in np.ravel(_values(slides))],
        )


def _open(path: Path) -> Any:
    import h5py

    # A lock would block a running benchmark, and fails on read-only network drives.
    return h5py.File(path, "r", locking=False)


def _values(dataset: Any) -> Any:
    limits.at_most(limits.PICTURE_BYTES, dataset.nbytes, f"bytes in {dataset.name}")
    return dataset[()]
