"""HTML from templates, which escape all that is put into them."""

import base64
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from pathforge_core.figures.style import looks
from pathforge_core.model.problem import Problem
from pathforge_core.views.view import Gallery, Problems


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


def gallery_html(gallery: Gallery) -> str:
    answers = [answer for card in gallery.cards for answer in card.answers]
    lengths = (len(answer.hits) for answer in answers if answer.hits is not None)
    template = templates().get_template("gallery.html")
    return template.render(
        **gallery._asdict(),
        looks=looks(answer.run for answer in answers),
        most_hits=max(lengths, default=None),
    )


def problems_html(listed: Problems, *, folded: bool = True) -> str:
    """Gather the problems that have one remedy, so that hundreds of runs make a short list."""
    kinds: dict[tuple[str, str], list[Problem]] = {}
    for problem in listed.problems:
        kinds.setdefault((problem.severity, problem.remedy), []).append(problem)
    template = templates().get_template("problems.html")
    return template.render(kinds=kinds.values(), names=listed.names, folded=folded)
