"""The benchmark itself: tile, encode, choose a few tiles per slide and search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from pathforge_core.demo.cohort import Slide
from pathforge_core.demo.encoders import CELL, ENCODERS, Features, pool

DOWNSCALE = 4
"""Level-0 pixels per picture pixel."""
TILE_MPP = 0.5
TILE_SIZES = (96, 192)
TILES_KEPT = 6
_HUB_TILES = 16
TOP_K = 10
MIN_COSINE = 0.79

REPRESENTATIONS = {
    "cluster-mosaic": {"n_clusters": TILES_KEPT},
    "even-sample": {"n_tiles": TILES_KEPT},
}
SEARCHES: dict[str, dict[str, float]] = {
    "nearest-tile": {"k": TOP_K},
    "cosine-cutoff": {"k": TOP_K, "min_cosine": MIN_COSINE},
}

Hits = list[tuple[str, float]]
"""One query's slide ids and scores, best first."""


@dataclass(frozen=True, slots=True, eq=False)
class Index:
    """What is searched: the chosen tiles of every slide, in cohort order.

    ``selected`` (slides, TILES_KEPT) counts along ``tile_corners``; ``embeddings`` has shape
    (slides, TILES_KEPT, features). The last slide is found by further tiles, ``hub_tiles``, as
    a large slide is in an engine that keeps a share of the tiles. That makes it a hub.
    """

    tile_px: int
    encoder: str
    representation: str
    selected: NDArray[np.intp]
    embeddings: Features
    hub_tiles: Features


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    """One search of an index, with the hits of each query."""

    index: Index
    search: str
    exclusion: str
    hits: dict[str, Hits]


def tile_corners(slide: Slide, tile_px: int) -> NDArray[np.intp]:
    """Return the level-0 (x, y) of the tiles that lie on tissue."""
    return np.argwhere(_on_tissue(slide, tile_px))[:, ::-1] * tile_px


def build_indexes(slides: Sequence[Slide]) -> Iterator[Index]:
    """Yield one index per encoder, tiling and representation, with standardised features."""
    on_tissue = {size: [_on_tissue(slide, size) for slide in slides] for size in TILE_SIZES}
    choosers = {"cluster-mosaic": _cluster_mosaic, "even-sample": _even_sample}
    cells = {name: [encode(slide.picture) for slide in slides] for name, encode in ENCODERS.items()}
    for tile_px, encoder in product(TILE_SIZES, ENCODERS):
        bags = [
            pool(features, tile_px // DOWNSCALE // CELL)[kept]
            for features, kept in zip(cells[encoder], on_tissue[tile_px], strict=True)
        ]
        tiles = np.concatenate(bags)
        mean, deviation = tiles.mean(axis=0), tiles.std(axis=0)
        bags = [(bag - mean) / deviation for bag in bags]
        for representation, choose in choosers.items():
            selected = np.stack([choose(bag) for bag in bags])
            embeddings = np.stack([bag[rows] for bag, rows in zip(bags, selected, strict=True)])
            hub_tiles = np.concatenate(
                [embeddings[-1], bags[-1][:: len(bags[-1]) // _HUB_TILES or 1]]
            )
            yield Index(tile_px, encoder, representation, selected, embeddings, hub_tiles)


def run_search(index: Index, search: str, slides: Sequence[Slide], *, exclusion: str) -> Run:
    """Query with every slide. ``exclusion`` is ``patient`` or ``none``.

    Both searches match each query tile to its best tile in the other slide and average.
    ``nearest-tile`` scores are distances; ``cosine-cutoff`` scores are similarities, and those
    under ``MIN_COSINE`` are dropped, which leaves some lists short.
    """
    if search == "nearest-tile":
        scores = _mean_best_match(index, "euclidean")
        order = np.argsort(scores, axis=1, kind="stable")
        allowed = np.ones(scores.shape, dtype=bool)
    else:
        scores = 1 - _mean_best_match(index, "cosine")
        order = np.argsort(-scores, axis=1, kind="stable")
        allowed = scores >= MIN_COSINE
    if exclusion == "patient":
        patients = np.array([slide.patient for slide in slides])
        allowed &= patients[:, None] != patients

    hits = {}
    for query, ranked in enumerate(order):
        best = ranked[allowed[query, ranked]][:TOP_K]
        hits[slides[query].id] = [(slides[hit].id, float(scores[query, hit])) for hit in best]
    return Run(index, search, exclusion, hits)


def _on_tissue(slide: Slide, tile_px: int) -> NDArray[np.bool_]:
    return pool(slide.mask, tile_px // DOWNSCALE) > 0.9


def _even_sample(bag: Features) -> NDArray[np.intp]:
    return np.arange(TILES_KEPT) * len(bag) // TILES_KEPT


def _cluster_mosaic(bag: Features) -> NDArray[np.intp]:
    """Return each cluster's most central tile, after a few rounds of k-medoids."""
    distances = cdist(bag, bag)
    medoids = _even_sample(bag)
    for _ in range(3):
        members = distances[medoids].argmin(axis=0) == np.arange(TILES_KEPT)[:, None]
        medoids = np.where(members, members @ distances, np.inf).argmin(axis=1)
    return medoids


def _mean_best_match(index: Index, metric: str) -> NDArray[np.float64]:
    """Return (query, hit) distances: the mean from each query tile to the hit's nearest."""
    # Tile-major order keeps NumPy's reductions off short last axes, where they are slow.
    tiles = np.concatenate(index.embeddings.swapaxes(0, 1))
    slides, kept, _ = index.embeddings.shape
    nearest = cdist(tiles, tiles, metric).reshape(kept, slides, kept, slides).min(axis=2)
    nearest[:, :, -1] = cdist(tiles, index.hub_tiles, metric).min(axis=1).reshape(kept, slides)
    return nearest.mean(axis=0)
