"""The pictures of samples, and each run's prediction for them, as a gallery shows them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pathforge_core.views.blocks.choices import Changes


@dataclass(frozen=True, slots=True)
class Thumbnail:
    """``match`` is None where there is nothing to match, or no label to match it by."""

    id: str
    label: str
    jpeg: bytes | None
    #: What opens its picture large.
    link: Changes | None = None
    is_hit: bool = False
    #: None for a query that finds itself.
    rank: int | None = None
    score: float = math.nan
    match: bool | None = None
    #: The mark that its box sets, and the words beside the box.
    tick: str = ""
    offer: str = ""


@dataclass(frozen=True, slots=True)
class RunPrediction:
    """What one run made of a query. ``hits`` is None for a classifier."""

    run: str
    name: str
    color: str
    predicted: str = ""
    #: What the prediction rests on: its votes, or its confidence.
    support: str = ""
    correct: bool | None = None
    hits: list[Thumbnail] | None = None
    #: Why there is no answer.
    absent: str = ""


@dataclass(frozen=True, slots=True)
class Card:
    query: Thumbnail
    predictions: Sequence[RunPrediction] = ()
