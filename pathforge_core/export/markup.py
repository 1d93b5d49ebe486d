"""Blocks as HTML, for pages and the report. All escaping is left to the templates."""

import base64
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined

from pathforge_core.figures.style import least_width
from pathforge_core.model.options import with_flags
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import Changes
from pathforge_core.views.blocks.gallery import Gallery
from pathforge_core.views.blocks.grid import Grid
from pathforge_core.views.blocks.view import Cautions, Chart, Problems, Text

_EMBEDDED_SIDE = 224

#: The blocks that need no widget. Each has the template of its own name.
Printed: TypeAlias = Text | Problem | Cautions | Problems | Grid


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["with_flags"] = with_flags
    environment.globals |= {
        "count": count,
        "least_width": least_width,
        "gallery_json": _gallery_json,
    }
    return environment


def _gallery_json(gallery: Gallery) -> str:
    """Return a gallery's data with its pictures inside, for the report."""
    embedded = {}
    for sample in gallery.cards.samples if gallery.pictures and gallery.has_pictures else ():
        with suppress(InputError):
            assert gallery.pictures
            picture = gallery.pictures.small(sample.id, _EMBEDDED_SIDE)
            data = base64.b64encode(picture.data).decode()
            embedded[sample.id] = f"data:{picture.media_type};base64,{data}"
    return json.dumps({**gallery.data(), "embedded": embedded})


def stylesheet() -> str:
    """Return the blocks' styles, which suit light and dark pages."""
    return _text_of("parts.css")


def gallery_assets() -> tuple[str, str]:
    """Return the script that defines the class ``Gallery``, and its styles."""
    return _text_of("elements.js", "viewer.js", "gallery.js"), _text_of("gallery.css")


@cache
def _text_of(*names: str) -> str:
    return "\n".join((files(__package__) / "templates" / x).read_text("utf-8") for x in names)


def html_of(
    blocks: Iterable[Printed | Chart | Gallery],
    completed: Callable[[Changes], Changes] | None = None,
) -> str:
    """Render the blocks. A chart or a gallery becomes its data, which the report's script draws.

    ``completed`` expands a click's changes to all that it changes in the URL. Without it,
    nothing is clickable.
    """
    step = (lambda changes: json.dumps(completed(changes))) if completed else None
    written = "".join(
        templates()
        .get_template(f"{type(block).__name__.lower()}.html")
        .render(block=block, step=step)
        for block in blocks
    )
    return f'<div class="pf-blocks">{written}</div>' if written.strip() else ""
