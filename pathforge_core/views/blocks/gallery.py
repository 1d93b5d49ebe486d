"""The gallery: samples, with each run's prediction or hits, as data for ``gallery.js``."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pathforge_core.views.blocks.choices import Changes, Choices, Pick
from pathforge_core.workspace.pictures import Pictures


class Sample(NamedTuple):
    id: str
    label: str = ""
    patient: str = ""
    #: The annotation that the visitor chose to see.
    note: str = ""


class Hit(NamedTuple):
    sample: Sample
    #: None for a query that finds itself.
    rank: int | None
    score: float
    #: Whether it has the query's label. None if either label is unknown, or it has no rank.
    is_right: bool | None


class Result(NamedTuple):
    """What one run made of a sample."""

    predicted: str = ""
    correct: bool | None = None
    #: What the prediction rests on, such as its votes or its confidence, or why there is none.
    support: str = ""
    hits: Sequence[Hit] = ()


class Card(NamedTuple):
    sample: Sample
    #: One for each of the gallery's runs.
    results: Sequence[Result] = ()
    #: The correction that its checkbox marks, and the checkbox's label.
    mark: str = ""
    offer: str = ""


class ShownRun(NamedTuple):
    id: str
    name: str
    color: str
    #: What its hits' scores are: ``distance``, ``similarity`` or just ``score``.
    score_name: str = "score"


class Menu(NamedTuple):
    """A filter or a sort. Its first option is the default."""

    title: str
    parameter: str
    #: Each value's title, and the positions of the cards that it keeps, in order. None keeps all.
    options: Mapping[str, tuple[str, Sequence[int] | None]]

    def pick(self, choices: Choices) -> Pick[str]:
        titles = {value: title for value, (title, _) in self.options.items()}
        return choices.pick(self.title, self.parameter, titles)


@dataclass(frozen=True, eq=False)
class Cards:
    """All that a gallery can show. It does not depend on the filters, and so is cached."""

    cards: Sequence[Card]
    runs: Sequence[ShownRun] = ()
    filters: Sequence[Menu] = ()
    sort: Menu | None = None

    @property
    def nbytes(self) -> int:
        hits = sum(len(result.hits) for card in self.cards for result in card.results)
        return 600 * len(self.cards) + 150 * hits

    def matching(self, choices: Choices) -> list[int]:
        """Return the positions of the cards that the URL asks for, as the script finds them.

        The parameter ``query`` is an id or, if it is none, a part of an id or a patient.
        """
        if not self.sort:
            return list(range(len(self.cards)))
        order, *filters = (x.options[x.pick(choices).value][1] for x in (self.sort, *self.filters))
        kept = [set(rows) for rows in filters if rows is not None]
        rows = [row for row in order or range(len(self.cards)) if all(row in x for x in kept)]
        if not (typed := choices.text("query").strip()):
            return rows
        samples = [card.sample for card in self.cards]
        if any(sample.id == typed for sample in samples):
            return [row for row in rows if samples[row].id == typed]
        return [
            x for x in rows if typed.lower() in f"{samples[x].id}\n{samples[x].patient}".lower()
        ]

    def only(self, rows: Iterable[int]) -> "Cards":
        return Cards([self.cards[row] for row in rows], self.runs)

    @cached_property
    def samples(self) -> dict[Sample, int]:
        """Each distinct sample, among them the hits, with its position in ``json``."""
        hits = (hit for card in self.cards for result in card.results for hit in result.hits)
        distinct = dict.fromkeys(each.sample for part in (self.cards, hits) for each in part)
        return dict(zip(distinct, range(len(distinct)), strict=True))

    @cached_property
    def json(self) -> str:
        """The form that ``unpack`` in ``gallery.js`` reads."""
        index = self.samples

        def packed(result: Result) -> tuple[Any, ...]:
            hits = [(index[x.sample], x.rank, _rounded(x.score), x.is_right) for x in result.hits]
            return *result[:3], hits

        document = {
            "samples": list(index),
            "cards": [(index[x.sample], list(map(packed, x.results)), *x[2:]) for x in self.cards],
            "runs": [{**run._asdict(), "scoreName": run.score_name} for run in self.runs],
            "filters": list(map(_menu_document, self.filters)),
            "sort": self.sort and _menu_document(self.sort),
        }
        return json.dumps(document, separators=(",", ":"))


class Gallery(NamedTuple):
    """A block of cards.

    Parameters
    ----------
    name : str
        Unique on its page.
    cards : Cards
    pictures : Pictures or None
        Where the pictures are. None if they must not be shown.
    has_pictures : bool
        If False, the cards are compact and hold only text.
    layout : {"list", "browse", "hits", "enlarged", "strip"}, default="list"
        ``browse`` adds the cards' filters and sort, a search and a size. ``hits`` leaves out the
        cards' own pictures, and ``enlarged`` shows those alone, ready to be magnified. A
        ``strip`` is one line of pictures that follow ``link``.
    limit : int, default=0
        How many cards are drawn until the visitor asks for all. With 0, all are.
    start : int, default=0
        The position to scroll to.
    outlined : str, optional
        The id of a sample to point out wherever it is a hit.
    link : mapping, optional
        What a click on a strip's picture changes, besides setting ``label``.
    """

    name: str
    cards: Cards
    pictures: Pictures | None
    has_pictures: bool
    layout: Literal["list", "browse", "hits", "enlarged", "strip"] = "list"
    limit: int = 0
    start: int = 0
    outlined: str = ""
    link: Changes | None = None

    def data(self) -> dict[str, Any]:
        """Return what the script needs, except for where its pictures come from."""
        return {
            "cards": self.cards.json,
            "layout": self.layout,
            "outlined": self.outlined,
            "hasPictures": self.has_pictures,
            "limit": self.limit,
            "start": self.start,
            "link": self.link,
        }


def _rounded(score: float) -> float | None:
    return float(f"{score:.4g}") if math.isfinite(score) else None


def _menu_document(menu: Menu) -> dict[str, Any]:
    options = [
        {"value": x, "title": title, "rows": rows} for x, (title, rows) in menu.options.items()
    ]
    return {"title": menu.title, "parameter": menu.parameter, "options": options}
