"""Building thumbnails and cards from samples' pictures, predicted labels and hits."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from pathforge_core.comparison.errors import sample_errors
from pathforge_core.confidence.predicted_labels import (
    DecisionConfig,
    out_of_distribution_labels,
    predicted_labels,
)
from pathforge_core.model.problem import InputError
from pathforge_core.model.ranking import NamedHits
from pathforge_core.model.text import count
from pathforge_core.views.blocks.thumbnails import Card, RunPrediction, Thumbnail
from pathforge_core.views.blocks.view import Closeup, Text
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun

Finder = Callable[[str], bytes | None]

SMALL_SIDE, _LARGE_SIDE = 176, 1000


def picture_hint(shown: Sequence[Card]) -> Text:
    if any(card.query.jpeg for card in shown):
        return Text("Click a picture to enlarge it.", "hint")
    advice = "To see pictures, give `thumbnails` a folder of files that are named after the ids."
    return Text(advice if shown else "", "hint")


def cards(request: Request, samples: pd.DataFrame, decision_config: DecisionConfig) -> list[Card]:
    """Make a card for each of the first run's ``samples``, with every run's prediction."""
    predictions = [
        _predictions(request, samples["query"], scored, decision_config)
        for scored in request.readable
    ]
    rows = zip(thumbnails(request, samples), *predictions, strict=True)
    return [Card(thumbnail, list(of_sample)) for thumbnail, *of_sample in rows]


def value_cards(request: Request, samples: pd.DataFrame) -> list[Card]:
    """As ``cards``, for some rows of the first run's ``sample_errors``."""
    labels = [each if isinstance(each, str) else f"true {each:.4g}" for each in samples["label"]]
    predictions = [_values(request, samples["query"], scored) for scored in request.readable]
    rows = zip(thumbnails(request, samples.assign(label=labels)), *predictions, strict=True)
    return [Card(thumbnail, list(of_sample)) for thumbnail, *of_sample in rows]


def thumbnails(request: Request, samples: pd.DataFrame) -> list[Thumbnail]:
    picture, rows = _finder(request, request.first), samples[["query", "label"]].to_numpy()
    return [Thumbnail(id, label, picture(id), {"zoom": id, "hit": None}) for id, label in rows]


def zoomed(request: Request, samples: pd.DataFrame) -> pd.DataFrame:
    """Return the row that ``zoom`` names, on any page of the list. Warn if there is none."""
    given = request.choices.text("zoom")
    if (row := samples[samples["query"] == given].head(1)).empty and given:
        request.choices.reject("zoom", [given])
    return row


def closeup_of_sample(request: Request, samples: pd.DataFrame) -> Iterator[Closeup]:
    """Enlarge the picture of the sample that ``zoom`` names, without any run's prediction."""
    return closeup(
        request, [Card(thumbnail) for thumbnail in thumbnails(request, zoomed(request, samples))]
    )


def closeup(request: Request, shown: Sequence[Card]) -> Iterator[Closeup]:
    """Enlarge the sample that ``zoom`` names, beside the hit that ``hit`` names or its first."""
    choices = request.choices
    if not (card := next((c for c in shown if c.query.id == choices.text("zoom")), None)):
        return
    hits = [(prediction, hit) for prediction in card.predictions for hit in prediction.hits or ()]
    links = [hit.link or {} for _, hit in hits]
    at = next((at for at, link in enumerate(links) if link["hit"] == choices.text("hit")), 0)
    pictures = [
        replace(card.query, jpeg=_finder(request, request.first, _LARGE_SIDE)(card.query.id))
    ]
    title = "; ".join(
        f"{each.name}: {each.predicted}" for each in card.predictions if each.predicted
    )
    steps = {}
    for prediction, hit in hits[at : at + 1]:
        scored = next(scored for scored in request.readable if scored.id == prediction.run)
        pictures.append(replace(hit, jpeg=_finder(request, scored, _LARGE_SIDE)(hit.id)))
        title = f"The {request.task.sample}, and a hit of {prediction.name}"
        padded = [None, *links, None]
        steps = {"Previous hit": padded[at], "Next hit": padded[at + 2]}
    unlinked = [replace(thumbnail, link=None) for thumbnail in pictures]
    yield Closeup(title or card.query.id, unlinked, steps, {"zoom": None, "hit": None})


def _predictions(
    request: Request, ids: pd.Series, scored: ScoredRun, decision_config: DecisionConfig
) -> Iterator[RunPrediction]:
    by_id, hits, picture = dict[object, Any](), {}, _finder(request, scored)
    with suppress(InputError):
        for table in (
            predicted_labels(scored, decision_config),
            out_of_distribution_labels(scored, decision_config),
        ):
            by_id |= {row.query: row for row in table[table["query"].isin(ids)].itertuples()}
    with suppress(InputError):
        if named := scored.run.hits(scored.scope):
            hits = {
                id: _hits(scored, named, id, decision_config.k, picture)
                for id in ids
                if id in named.rows
            }
    for id in ids:
        prediction = RunPrediction(
            scored.id, scored.name, request.colors[scored.id], hits=hits.get(id)
        )
        if row := by_id.get(id):
            support = _support(row.predicted, row.confidence, prediction.hits)
            yield replace(prediction, predicted=row.predicted, support=support, correct=row.correct)
        else:
            yield replace(
                prediction, absent="This run has no result for it." if id not in hits else ""
            )


def _values(request: Request, ids: pd.Series, scored: ScoredRun) -> Iterator[RunPrediction]:
    by_id = dict[object, Any]()
    with suppress(InputError):
        table = sample_errors(scored)
        by_id = {row.query: row for row in table[table["query"].isin(ids)].itertuples()}
    prediction = RunPrediction(scored.id, scored.name, request.colors[scored.id])
    for id in ids:
        if row := by_id.get(id):
            value, error = f"{row.predicted:.4g}", f"error {row.error:.3g}"
            yield replace(prediction, predicted=value, support=error)
        else:
            yield replace(prediction, absent="This run has no result for it.")


def _support(predicted: str, confidence: float, hits: list[Thumbnail] | None) -> str:
    if hits is None:
        return "" if math.isnan(confidence) else f"confidence {confidence:.3f}"
    voters = [hit.label for hit in hits if hit.rank]
    votes = voters.count(predicted)
    return f"{votes} of {count(len(voters), 'hit')}" if votes else ""


def _hits(
    scored: ScoredRun, named: NamedHits, query: str, k: int, picture: Finder
) -> list[Thumbnail]:
    query_label = named.label_of(query)
    return [
        Thumbnail(
            id,
            label,
            picture(id),
            link={"zoom": query, "hit": f"{scored.id}:{position}"},
            is_hit=True,
            rank=rank,
            score=score,
            match=label == query_label if rank and query_label and label else None,
        )
        for position, (rank, id, label, score) in enumerate(named.top(query, k), 1)
    ]


def _finder(request: Request, scored: ScoredRun, side: int = SMALL_SIDE) -> Finder:
    pictures = request.run_set.pictures
    return pictures.finder(scored.run, side) if request.has_pictures else lambda _: None
