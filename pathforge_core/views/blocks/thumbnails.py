"""The pictures of samples, and each run's prediction for them, as a gallery shows them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pathforge_core.views.blocks.choices import Changes


@dataclass(frozen=True, slots=True)
class Thumbnail:
    """A sample's picture and label.

    For a hit, ``match`` says whether its label is the query's. It is None if either is unknown.
    """

    id: str
    label: str
    jpeg: bytes | None
    #: The changes that enlarge its picture.
    link: Changes | None = None
    is_hit: bool = False
    #: None for a query that finds itself.
    rank: int | None = None
    score: float = math.nan
    match: bool | None = None
    #: The correction that its checkbox marks, and the checkbox's label.
    tick: str = ""
    offer: str = ""


@dataclass(frozen=True, slots=True)
class RunPrediction:
    """One run's prediction for a sample. ``hits`` is None for a classifier."""

    run: str
    name: str
    color: str
    predicted: str = ""
    #: What the prediction rests on: its votes, or its confidence.
    support: str = ""
    correct: bool | None = None
    hits: list[Thumbnail] | None = None
    #: Why there is no prediction.
    absent: str = ""


@dataclass(frozen=True, slots=True)
class Card:
    """A sample, with the prediction of each selected run."""

    query: Thumbnail
    predictions: Sequence[RunPrediction] = ()
