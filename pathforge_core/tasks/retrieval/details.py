"""What exactly made a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from pathforge_core.formats.artifacts import Representation, Tiles, read_representation, read_tiles
from pathforge_core.formats.manifest import flat_settings
from pathforge_core.formats.picture import Picture
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import Run
from pathforge_core.model.text import count, natural_key
from pathforge_core.runtime.stamp import stamp
from pathforge_core.tasks.retrieval.hit_lists import named_hits, slides_of
from pathforge_core.tasks.retrieval.payload import pairs
from pathforge_core.tasks.retrieval.run import RetrievalRun
from pathforge_core.workspace.entry import Entry
from pathforge_core.workspace.pictures import Pictures, files_inside, first_picture

_BACKDROP_SIDE = 700


@dataclass(frozen=True, slots=True, eq=False)
class PatchMap:
    """A cached representation and, where it is of one slide, that slide's tiles and picture."""

    representation: Representation
    tiles: Tiles
    picture: Picture | None

    def facts(self) -> pd.DataFrame:
        """Columns: key, value."""
        held = self.representation
        facts = {
            "shape": " × ".join(map(str, held.shape)),
            "selected patches": str(len(held.patches)),
            "slides": ", ".join(held.slides),
            **flat_settings(held.parameters),
        }
        return pd.DataFrame([fact for fact in facts.items() if fact[1]], columns=["key", "value"])


def manifest_table(run: Run) -> pd.DataFrame:
    """Columns: key, value."""
    return pd.DataFrame(list(_manifest(run).items()), columns=["key", "value"])


def file_table(run: Run) -> pd.DataFrame:
    """Columns: file, bytes, modified."""
    rows = [
        (
            file.path.name,
            file.size,
            datetime.fromtimestamp(file.modified / 1e9).strftime("%Y-%m-%d %H:%M"),
        )
        for file in map(stamp, run.files())
    ]
    return pd.DataFrame(rows, columns=["file", "bytes", "modified"])


def saved_against_recomputed(run: RetrievalRun) -> pd.DataFrame:
    """List each saved average, and any other figure that disagrees, disagreements first.

    Columns: metric, figure, saved, recomputed, agrees.
    """
    try:
        recomputed = run.recomputed_payloads()
    except InputError:
        recomputed = {}
    rows: list[tuple[Any, ...]] = []
    for key, saved in sorted(run.saved_payloads().items(), key=lambda item: natural_key(item[0])):
        if key not in recomputed:
            rows += [(key, "macro", saved["macro"], np.nan, "not checked")]
            rows += [(key, "micro", saved["micro"], np.nan, "not checked")]
            continue
        rows += [
            (key, *pair, "yes" if pair.agrees else "no")
            for position, pair in enumerate(pairs(saved, recomputed[key]))
            if position < 2 or not pair.agrees
        ]
    table = pd.DataFrame(rows, columns=["metric", "figure", "saved", "recomputed", "agrees"])
    return table.sort_values("agrees", kind="stable", ignore_index=True)


def sibling_differences(run: RetrievalRun, entries: Sequence[Entry]) -> pd.DataFrame:
    """Compare manifests with the other ``run_*`` folders beside this one, a column for each."""
    siblings = [
        other.run
        for other in entries
        if isinstance(other.run, RetrievalRun) and other.run.folder.parent == run.folder.parent
    ]
    readable = [each for each in dict.fromkeys([run, *siblings]) if each.header.manifest]
    table = pd.DataFrame({each.folder.name: _manifest(each) for each in readable}).fillna("")
    return table[table.nunique(axis=1) > 1].rename_axis("key").reset_index()


def cached_samples(run: RetrievalRun, pictures: Pictures) -> list[str]:
    """Return the run's samples that have a file in a representation cache."""
    level = run.manifest.aggregation_level
    folders = pictures.artifact_folders(run.project)
    stems = {path.stem for top in folders for path in top.glob(f"slide_retrieval/{level}/*.h5")}
    named = named_hits(run, run.label_column())
    return sorted(stems.intersection([*named.names, *named.lists.ids]), key=natural_key)


def patch_map(run: RetrievalRun, sample: str, pictures: Pictures) -> PatchMap:
    manifest, folders = run.manifest, pictures.artifact_folders(run.project)
    caches = files_inside(folders, [f"slide_retrieval/{manifest.aggregation_level}/{sample}.h5"])
    found = (
        read_representation(at, manifest.tiling_id, manifest.representation_id) for at in caches
    )
    if (representation := next(filter(None, found), None)) is None:
        cause = f"This sample's cache lacks {manifest.representation_id} at {manifest.tiling_id}"
        raise InputError(Problem(cause, "Choose another sample or run.", "note"))
    slides = representation.slides or slides_of(run, sample)[-1:]
    artifacts = list(files_inside(folders, [f"{slides[0]}.h5"])) if len(slides) == 1 else []
    if not artifacts:
        return PatchMap(representation, Tiles(np.empty((0, 4)), None), None)
    tiles = read_tiles(artifacts[0], manifest.tiling_id)
    picture = first_picture(artifacts[:1], _BACKDROP_SIDE) if tiles.downscale else None
    return PatchMap(representation, tiles, picture)


def _manifest(run: Run) -> dict[str, str]:
    if not isinstance(run, RetrievalRun):
        return run.settings
    raw = run.raw_manifest()
    lists = {key: count(len(raw[key]), "id") for key in raw if key.endswith("_ids") and raw[key]}
    return flat_settings(raw | lists)
