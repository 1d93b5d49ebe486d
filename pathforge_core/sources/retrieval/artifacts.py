"""The cached representations and rendered pictures that PathForge saves for a retrieval run."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pathforge_core.formats.artifacts import Representation, Tiles, read_representation, read_tiles
from pathforge_core.formats.picture import Picture
from pathforge_core.formats.picture_files import files_inside, first_picture, picture_name
from pathforge_core.model.problem import InputError
from pathforge_core.model.scope import WHOLE
from pathforge_core.model.text import natural_key
from pathforge_core.sources.retrieval.run import RetrievalRun

_BACKDROP_SIDE = 700
_RENDERING_SIDE = 1400
#: PathForge shrinks thumbnails to this size after recording their scale, and discards the factor.
_THUMBNAIL_CAP = 1200
_MAX_SEARCHED = 300


@dataclass(frozen=True, slots=True, eq=False)
class PatchMap:
    """A cached representation and, if it covers a single slide, that slide's tiles and picture."""

    representation: Representation
    tiles: Tiles
    picture: Picture | None
    #: Whether the picture was omitted because its scale is unknown.
    is_shrunken: bool = False


def cached_samples(run: RetrievalRun, folders: Sequence[Path]) -> list[str]:
    """Return the run's samples that have a file in a representation cache."""
    level, named = run.manifest.aggregation_level, run.hits(WHOLE)
    stems = {path.stem for top in folders for path in top.glob(f"slide_retrieval/{level}/*.h5")}
    return sorted(stems.intersection([*named.names, *named.lists.ids]), key=natural_key)


def first_represented(run: RetrievalRun, samples: Sequence[str], folders: Sequence[Path]) -> str:
    """Return the first sample whose cache has this run's representation, searching only a few."""
    for sample in samples[:_MAX_SEARCHED]:
        with suppress(InputError):
            if _representation(run, sample, folders):
                return sample
    return ""


def _representation(
    run: RetrievalRun, sample: str, folders: Sequence[Path]
) -> Representation | None:
    manifest = run.manifest
    caches = files_inside(folders, [f"slide_retrieval/{manifest.aggregation_level}/{sample}.h5"])
    representations = (
        read_representation(at, manifest.tiling_id, manifest.representation_id) for at in caches
    )
    return next(filter(None, representations), None)


def patch_map(run: RetrievalRun, sample: str, folders: Sequence[Path]) -> PatchMap | None:
    if (representation := _representation(run, sample, folders)) is None:
        return None
    slides = representation.slides or run.picture_names(sample)[-1:]
    artifacts = list(files_inside(folders, [f"{slides[0]}.h5"])) if len(slides) == 1 else []
    if not artifacts:
        return PatchMap(representation, Tiles(np.empty((0, 4)), None), None)
    tiles = read_tiles(artifacts[0], run.manifest.tiling_id)
    picture = first_picture(artifacts[:1], _BACKDROP_SIDE) if tiles.downscale else None
    if picture and max(picture.size) in (_THUMBNAIL_CAP - 1, _THUMBNAIL_CAP):
        return PatchMap(representation, tiles, None, is_shrunken=True)
    return PatchMap(representation, tiles, picture)


def rendered(run: RetrievalRun, queries: Iterable[str]) -> list[str]:
    """Return the queries for which PathForge rendered a picture."""
    stems = {path.stem for folder in _rendering_folders(run) for path in folder.glob("*.png")}
    return [query for query in queries if picture_name(query) in stems] if stems else []


def renderings(run: RetrievalRun, query: str) -> dict[str, bytes]:
    """Return the pictures that PathForge drew for a query, by their folder's name."""
    pictures = {}
    for folder in _rendering_folders(run):
        paths = files_inside([folder], [f"{picture_name(query)}.png"])
        if picture := first_picture(paths, _RENDERING_SIDE):
            pictures[folder.name] = picture.jpeg
    return pictures


def _rendering_folders(run: RetrievalRun) -> list[Path]:
    folders = [run.folder / "vis_retrieval_results"]
    if run.folder.parent.parent.is_relative_to(run.project):
        folders.append(run.folder.parent.parent / "vis_retrieval_representation")
    return folders
