"""Write PathForge's HDF5 files: slide artifacts and representation caches."""

import json
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path

import h5py
import numpy as np
from PIL import Image

from pathforge_core.demo.cohort import Slide
from pathforge_core.demo.retrieval import (
    DOWNSCALE,
    REPRESENTATIONS,
    TILE_SIZES,
    Index,
    tile_corners,
)
from pathforge_core.demo.run_files import representation_id, tiling_id

CACHED_SLIDES = 12
_THUMBNAIL_SPEC = {
    "coord_space": "level0",
    "downscale_x": float(DOWNSCALE),
    "downscale_y": float(DOWNSCALE),
    "image_format": "jpeg",
    "thumbnail_level": -1,
}


def write_artifacts(folder: Path, slides: Sequence[Slide], indexes: Sequence[Index]) -> None:
    """Write every slide's artifact, and caches for the first ``CACHED_SLIDES`` slides."""
    caches = folder / "slide_retrieval" / "slide"
    caches.mkdir(parents=True)
    for row, slide in enumerate(slides):
        _write_hdf5(folder / f"{slide.id}.h5", _slide_datasets(slide))
        if row < CACHED_SLIDES:
            _write_hdf5(caches / f"{slide.id}.h5", _cache_datasets(slide, row, indexes))


def _slide_datasets(slide: Slide) -> dict[str, object]:
    jpeg = BytesIO()
    Image.fromarray(slide.picture).save(jpeg, "JPEG", quality=88)
    datasets: dict[str, object] = {
        "thumbnail/image": np.frombuffer(jpeg.getvalue(), dtype=np.uint8),
        "thumbnail/spec": json.dumps(_THUMBNAIL_SPEC),
    }
    for tile_px in TILE_SIZES:
        corners = tile_corners(slide, tile_px)
        size_and_level = np.tile([tile_px, tile_px, 0], (len(corners), 1))
        coords = np.hstack([corners, size_and_level]).astype(np.int32)
        datasets[f"bags/{tiling_id(tile_px)}/coords"] = coords
    return datasets


def _cache_datasets(slide: Slide, row: int, indexes: Sequence[Index]) -> dict[str, object]:
    datasets: dict[str, object] = {}
    for index in indexes:
        bag = f"bags/{tiling_id(index.tile_px)}"
        group = f"{bag}/retrieval_representations/{representation_id(index)}"
        selected, corners = index.selected[row], tile_corners(slide, index.tile_px)
        datasets |= {
            f"{group}/embedding": index.embeddings[row],
            f"{group}/metadata": json.dumps({"sample_id": slide.id}),
            f"{group}/params": json.dumps(REPRESENTATIONS[index.representation]),
            f"{group}/additional_data/selected_indices": selected,
            f"{group}/additional_data/selected_coords": corners[selected],
        }
    return datasets


def _write_hdf5(path: Path, datasets: Mapping[str, object]) -> None:
    with h5py.File(path, "w") as file:
        for name, data in datasets.items():
            file.create_dataset(name, data=data).attrs["status"] = "complete"
