"""Samples with their pictures, verdicts and hits, ready to be laid out."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from pathforge_core.confidence.verdicts import Judge, verdicts
from pathforge_core.model.hits import NamedHits
from pathforge_core.model.problem import InputError
from pathforge_core.views.request import Request
from pathforge_core.workspace.entry import Entry

Finder = Callable[[str], bytes | None]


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


def cards(request: Request, samples: pd.DataFrame, judge: Judge) -> list[Card]:
    """Give each of the first run's ``samples`` the answer of every run."""
    answers = [_answers(request, samples["query"], entry, judge) for entry in request.readable]
    rows = zip(tiles(request, samples), *answers, strict=True)
    return [Card(tile, list(found)) for tile, *found in rows]


def tiles(request: Request, samples: pd.DataFrame) -> list[Tile]:
    picture, rows = _finder(request, request.first), samples[["query", "label"]].to_numpy()
    return [Tile(id, label, picture(id)) for id, label in rows]


def with_pseudonyms(shown: Sequence[Card]) -> list[Card]:
    """Number the ids in order of appearance, which says nothing about the real ones."""
    names: dict[str, str] = {}

    def hidden(tile: Tile) -> Tile:
        return replace(tile, id=names.setdefault(tile.id, f"sample {len(names) + 1}"), jpeg=None)

    def without_ids(answer: Answer) -> Answer:
        return replace(answer, hits=answer.hits and list(map(hidden, answer.hits)))

    return [Card(hidden(card.query), list(map(without_ids, card.answers))) for card in shown]


def _answers(request: Request, ids: pd.Series, entry: Entry, judge: Judge) -> list[Answer]:
    judged, hits, picture = {}, {}, _finder(request, entry)
    with suppress(InputError):
        table = verdicts(entry, judge)
        rows = table[table["query"].isin(ids)].itertuples()
        judged = {row.query: (row.predicted, row.confidence, row.correct) for row in rows}
    with suppress(InputError):
        if named := entry.run.hits(entry.scope):
            hits = {id: _hits(named, id, judge.k, picture) for id in ids if id in named.rows}
    return [
        Answer(entry.id, entry.name, *judged.get(id, ("", math.nan, None)), hits.get(id))
        if id in judged or id in hits
        else Answer(entry.id, entry.name, absent="This run has no result for it.")
        for id in ids
    ]


def _hits(named: NamedHits, query: str, k: int, picture: Finder) -> list[Tile]:
    own = named.label_of(query)
    return [
        Tile(id, label, picture(id), rank, score, label == own if rank and own and label else None)
        for rank, id, label, score in named.top(query, k)
    ]


def _finder(request: Request, entry: Entry) -> Finder:
    return request.lineup.pictures.thumbnails(entry.run) if request.has_pictures else lambda _: None
