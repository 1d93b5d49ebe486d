"""PathForge's HDF5 files: a slide's artifact, and a sample's cached representation."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import open_hdf5
from pathforge_core.model.arrays import Floats, Ints


@dataclass(frozen=True, slots=True, eq=False)
class Representation:
    shape: tuple[int, ...]
    parameters: dict[str, Any]
    #: The selected tiles' corners in level-0 pixels, with shape (selected, 2).
    corners: Floats
    #: Their positions among the tiles of all its slides, which are concatenated in this order.
    positions: Ints
    slides: list[str]


@dataclass(frozen=True, slots=True, eq=False)
class Tiles:
    """A slide's tiles in one tiling, which all have one size."""

    #: In level-0 pixels, with shape (tiles, 2).
    corners: Floats
    #: The width and the height in pixels of the level that they are read at, and that level.
    size: Floats
    level: int
    #: A tile's width as a share of the distance to the next.
    width_per_stride: float
    #: Level-0 pixels per thumbnail pixel, across and down; None without a thumbnail.
    downscale: tuple[float, float] | None

    def level_0_size(self, downsamples: Sequence[float]) -> Floats | None:
        """Scale the size by the slide's ``downsamples`` or, without them, as the grid shows."""
        if self.level < len(downsamples) or not self.level:
            return self.size * (downsamples[self.level] if self.level else 1)
        steps = np.diff(self.corners[np.lexsort(self.corners.T)], axis=0)
        if not len(strides := steps[(steps[:, 1] == 0) & (steps[:, 0] > 0), 0]):
            return None
        return self.size / self.size[0] * mode(strides.tolist()) * self.width_per_stride


def read_thumbnail(path: Path) -> bytes | None:
    """Return the JPEG in a slide's artifact. PathForge stores one only when asked to."""
    with open_hdf5(path) as file:
        return _values(file["thumbnail/image"]).tobytes() if "thumbnail/image" in file else None


def read_overview(path: Path) -> bytes | None:
    """Return a JPEG of the slide under a grid of tiles, which PathForge stores for its report."""
    with open_hdf5(path) as file:
        bags = (bag for bag in file.get("bags", {}).values() if "tiles_overview" in bag)
        # The tiling with the fewest tiles hides the least tissue.
        bag = min(bags, key=lambda bag: len(bag.get("coords", ())), default=None)
        return None if bag is None else _values(bag["tiles_overview"]).tobytes()


def read_tiles(path: Path, tiling: str) -> Tiles | None:
    with open_hdf5(path) as file:
        if not len(coords := file.get(f"bags/{tiling}/coords", ())):
            return None
        coords, spec = _values(coords).astype(float), _json(file, f"bags/{tiling}/tiling_spec")
        scale = _json(file, "thumbnail/spec")
        return Tiles(
            corners=coords[:, :2],
            size=coords[0, 2:4],
            level=int(coords[0, 4]),
            width_per_stride=spec["tile_px"] / spec["stride_px"] if "stride_px" in spec else 1,
            downscale=(float(scale["downscale_x"]), float(scale["downscale_y"])) if scale else None,
        )


def read_representation(
    path: Path, tiling: str, representation_id: str, slides: Collection[str]
) -> Representation | None:
    """Read the representation of a sample that now has these ``slides``."""
    with open_hdf5(path) as file:
        group = file.get(f"bags/{tiling}/retrieval_representations/{representation_id}")
        if group is not None and "embedding" not in group:
            # A case or patient has a group for each set of slides that it has ever had.
            group = next((x for x in group.values() if set(_slides_of(x)) == set(slides)), None)
        if group is None:
            return None
        corners, positions = (
            group.get(f"additional_data/selected_{name}") for name in ("coords", "indices")
        )
        return Representation(
            shape=group["embedding"].shape,
            parameters=_json(group, "params"),
            corners=np.empty((0, 2)) if corners is None else _values(corners)[:, :2].astype(float),
            positions=np.empty(0, int) if positions is None else _values(positions).astype(int),
            slides=_slides_of(group),
        )


def _slides_of(group: Any) -> list[str]:
    slides = group.get("additional_data/source_slide_ids")
    return [] if slides is None else [name.decode() for name in np.ravel(_values(slides))]


def _json(group: Any, name: str) -> dict[str, Any]:
    return dict(json.loads(_values(group[name]))) if name in group else {}


def _values(dataset: Any) -> Any:
    limits.at_most(limits.PICTURE_BYTES, dataset.nbytes, f"bytes in {dataset.name}")
    return dataset[()]
