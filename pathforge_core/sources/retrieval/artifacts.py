"""The cached representations and rendered pictures that PathForge saves for a retrieval run."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.artifacts import Representation, Tiles, read_representation, read_tiles
from pathforge_core.formats.picture import Box, Picture
from pathforge_core.formats.picture_files import PictureFile, files_inside, picture_name
from pathforge_core.model.arrays import Floats
from pathforge_core.model.problem import InputError
from pathforge_core.model.scope import WHOLE
from pathforge_core.model.text import natural_key
from pathforge_core.sources.retrieval.run import RetrievalRun

_RENDERING_SIDE = 1400
#: PathForge shrinks thumbnails to this size after recording their scale, and discards the factor.
_THUMBNAIL_CAP = 1200
_MAX_SEARCHED = 300


class SelectedTiles(NamedTuple):
    """The tiles of one slide that a run's representation selected."""

    #: In level-0 pixels, with shape (selected, 2).
    corners: Floats
    tiles: Tiles

    def on(self, picture: Picture) -> list[Box]:
        """Place them on the slide file's picture or the artifact's, if its scale is known."""
        extent, size = np.array(picture.size, float), self.tiles.level_0_size(picture.downsamples)
        if not picture.downsamples:
            if not self.tiles.downscale or max(extent) in (_THUMBNAIL_CAP - 1, _THUMBNAIL_CAP):
                return []
            extent *= self.tiles.downscale
        return [] if size is None else [Box(*at / extent, *size / extent) for at in self.corners]


def cached_samples(run: RetrievalRun, folders: Sequence[Path]) -> list[str]:
    """Return the run's samples that have a file in a representation cache."""
    level, named = run.manifest.aggregation_level, run.hits(WHOLE)
    stems = {path.stem for top in folders for path in top.glob(f"slide_retrieval/{level}/*.h5")}
    return sorted(stems.intersection([*named.names, *named.lists.ids]), key=natural_key)


def first_represented(run: RetrievalRun, samples: Sequence[str], folders: Sequence[Path]) -> str:
    """Return the first sample whose cache has this run's representation, searching only a few."""
    for sample in samples[:_MAX_SEARCHED]:
        with suppress(InputError):
            if representation_of(run, sample, folders):
                return sample
    return ""


def representation_of(
    run: RetrievalRun, sample: str, folders: Sequence[Path]
) -> Representation | None:
    manifest, slides = run.manifest, [row["slide"] for row in run.slide_rows(sample)]
    caches = files_inside(folders, [f"slide_retrieval/{manifest.aggregation_level}/{sample}.h5"])
    representations = (
        read_representation(at, manifest.tiling_id, manifest.representation_id, slides)
        for at in caches
    )
    return next(filter(None, representations), None)


def selected_tiles(
    run: RetrievalRun, row: Mapping[str, str], folders: Sequence[Path]
) -> SelectedTiles | None:
    """Find the selected tiles of the slide in one of a run's ``slide_rows``."""

    def tiles_of(slide: str) -> Tiles | None:
        artifact = next(files_inside(folders, [f"{slide}.h5"]), None)
        return read_tiles(artifact, run.manifest.tiling_id) if artifact else None

    slide = row["slide"]
    found = representation_of(run, row.get(run.manifest.aggregation_level, slide), folders)
    if not found or not (tiles := tiles_of(slide)):
        return None
    if len(found.slides) < 2:
        return SelectedTiles(found.corners, tiles)
    # The corners do not say which slide they are on, so the tiles of those before it are counted.
    earlier = list(map(tiles_of, found.slides[: found.slides.index(slide)]))
    if not all(earlier):
        return None
    positions = found.positions - sum(len(each.corners) for each in earlier if each)
    return SelectedTiles(
        tiles.corners[positions[(positions >= 0) & (positions < len(tiles.corners))]], tiles
    )


def rendered(run: RetrievalRun, queries: Iterable[str]) -> list[str]:
    """Return the queries for which PathForge rendered a picture."""
    stems = {path.stem for folder in _rendering_folders(run) for path in folder.glob("*.png")}
    return [query for query in queries if picture_name(query) in stems] if stems else []


def renderings(run: RetrievalRun, query: str) -> dict[str, bytes]:
    """Return the pictures that PathForge drew for a query, by their folder's name."""
    pictures = {}
    for folder in _rendering_folders(run):
        for path in files_inside([folder], [f"{picture_name(query)}.png"]):
            with suppress(InputError):
                if picture := PictureFile(path).read(_RENDERING_SIDE):
                    pictures[folder.name] = picture.data
    return pictures


def _rendering_folders(run: RetrievalRun) -> list[Path]:
    folders = [run.folder / "vis_retrieval_results"]
    if run.folder.parent.parent.is_relative_to(run.project):
        folders.append(run.folder.parent.parent / "vis_retrieval_representation")
    return folders
