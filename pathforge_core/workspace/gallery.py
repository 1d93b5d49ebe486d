"""Queries with their hits and pictures, ready to be laid out."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import pandas as pd

from pathforge_core.confidence.verdicts import Judge, verdicts
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.cache import remembered
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.tasks.retrieval.hit_lists import named_hits, slides_of
from pathforge_core.tasks.retrieval.run import RetrievalRun
from pathforge_core.workspace.entry import Entry
from pathforge_core.workspace.pictures import Pictures, files_inside, first_picture, picture_name

_RENDERING_SIDE = 1400


@dataclass(frozen=True, slots=True)
class Tile:
    """``match`` is None where there is nothing to match, or no label to match it by."""

    id: str
    label: str
    jpeg: bytes | None
    rank: int | None = None
    score: float = math.nan
    match: bool | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """What one run made of a query. ``hits`` is None for a classifier."""

    run: str
    name: str
    predicted: str = ""
    confidence: float = math.nan
    correct: bool | None = None
    hits: list[Tile] | None = None
    #: Why there is no answer.
    absent: str = ""


@dataclass(frozen=True, slots=True)
class Card:
    query: Tile
    answers: list[Answer]


def page_size(k: int | None, runs: int) -> int:
    """Return how many queries make a page of about a hundred pictures."""
    return max(2, min(8, 120 // (k * runs))) if k else 24


def cards(
    queries: pd.DataFrame, entries: Sequence[Entry], judge: Judge, pictures: Pictures | None
) -> list[Card]:
    """Give each of the first run's ``queries`` the answer of every run."""
    picture = _picture_source(entries[0], pictures)
    answers = [
        _answers(queries, entry, judge.on(entry is entries[0]), pictures) for entry in entries
    ]
    rows = zip(queries["query"], queries["label"], *answers, strict=True)
    return [Card(Tile(query, label, picture(query)), list(found)) for query, label, *found in rows]


def tiles(queries: pd.DataFrame, entry: Entry, pictures: Pictures) -> list[Tile]:
    picture = _picture_source(entry, pictures)
    rows = zip(queries["query"], queries["label"], strict=True)
    return [Tile(query, label, picture(query)) for query, label in rows]


def with_pseudonyms(shown: Sequence[Card]) -> list[Card]:
    """Number the ids in order of appearance, which says nothing about the real ones."""
    names: dict[str, str] = {}

    def hidden(tile: Tile) -> Tile:
        return replace(tile, id=names.setdefault(tile.id, f"sample {len(names) + 1}"), jpeg=None)

    return [
        Card(
            hidden(card.query),
            [
                replace(each, hits=each.hits and list(map(hidden, each.hits)))
                for each in card.answers
            ],
        )
        for card in shown
    ]


def renderings(run: RetrievalRun, query: str) -> dict[str, bytes]:
    """Return the pictures that PathForge itself drew for a query, by their folder's name."""
    found = {}
    for folder in _rendering_folders(run):
        paths = files_inside([folder], [f"{picture_name(query)}.png"])
        if picture := first_picture(paths, _RENDERING_SIDE):
            found[folder.name] = picture.jpeg
    return found


def rendered(run: RetrievalRun, queries: pd.DataFrame) -> list[str]:
    """Return those of the queries that PathForge drew."""
    stems = {path.stem for folder in _rendering_folders(run) for path in folder.glob("*.png")}
    return [query for query in queries["query"] if picture_name(query) in stems] if stems else []


def _rendering_folders(run: RetrievalRun) -> list[Path]:
    folders = [run.folder / "vis_retrieval_results"]
    if run.folder.parent.parent.is_relative_to(run.project):
        folders.append(run.folder.parent.parent / "vis_retrieval_representation")
    return folders


def _answers(
    queries: pd.DataFrame, entry: Entry, judge: Judge, pictures: Pictures | None
) -> list[Answer]:
    judged = {}
    with suppress(InputError):
        table = verdicts(entry, judge)
        table = table[table["query"].isin(queries["query"])]
        judged = {
            row.query: (row.predicted, row.confidence, row.correct) for row in table.itertuples()
        }
    hits = _hits(queries, entry, judge.k, pictures) if judge.k else {}
    return [
        Answer(entry.id, entry.name, *judged.get(query, ("", math.nan, None)), hits.get(query))
        if query in judged or query in hits
        else Answer(entry.id, entry.name, absent="This run has no result for it.")
        for query in queries["query"]
    ]


def _hits(
    queries: pd.DataFrame, entry: Entry, k: int, pictures: Pictures | None
) -> dict[str, list[Tile]]:
    run = cast(RetrievalRun, entry.run)
    try:
        named = named_hits(run, run.label_column(entry.scope))
    except InputError:
        return {}
    picture = _picture_source(entry, pictures)

    def tiles_of(query: str) -> list[Tile]:
        own = named.label_of(query)
        return [
            Tile(
                id,
                label,
                picture(id),
                rank,
                score,
                label == own if rank and own and label else None,
            )
            for rank, id, label, score in named.top(query, k)
        ]

    return {query: tiles_of(query) for query in queries["query"] if query in named.rows}


def _picture_source(entry: Entry, pictures: Pictures | None) -> Callable[[str], bytes | None]:
    if pictures is None:
        return lambda sample: None
    run, finder = entry.run, pictures.finder(entry.run.project)

    def jpeg(sample: str) -> bytes | None:
        if isinstance(run, RetrievalRun):
            picture = finder.thumbnail(slides_of(run, sample))
        else:
            path = _image_paths(cast(ClassifierRun, run)).get(sample, "")
            folders = [run.files()[0].parent, run.project] if run.files() else []
            picture = finder.at_path(path, folders) or finder.thumbnail([sample])
        return picture.jpeg if picture else None

    return jpeg


@remembered
def _image_paths(run: ClassifierRun) -> dict[str, str]:
    table = run.predictions().samples.table
    return dict(zip(table.ids, table.columns.get("image", ()), strict=False))
