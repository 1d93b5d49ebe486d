"""HTML from templates, which escape all that is put into them."""

import base64
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from pathforge_core.figures.style import looks
from pathforge_core.model.problem import Problem
from pathforge_core.workspace.gallery import Card, Tile


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment


@cache
def stylesheet() -> str:
    """Return the styles of the gallery and of messages, which suit light and dark pages."""
    return (files(__package__) / "templates" / "parts.css").read_text()


def gallery_html(cards: Sequence[Card]) -> str:
    answers = [answer for card in cards for answer in card.answers]
    lengths = (len(answer.hits) for answer in answers if answer.hits is not None)
    return (
        templates()
        .get_template("gallery.html")
        .render(
            cards=cards,
            looks=looks(answer.run for answer in answers),
            most_hits=max(lengths, default=None),
        )
    )


def tiles_html(tiles: Sequence[Tile]) -> str:
    return templates().get_template("tiles.html").render(tiles=tiles)


def problems_html(
    kinds: Sequence[Sequence[Problem]], names: dict[str, str], *, folded: bool = True
) -> str:
    """Lay out problems gathered ``by_kind``. ``names`` gives each run id its display name."""
    return templates().get_template("problems.html").render(kinds=kinds, names=names, folded=folded)
