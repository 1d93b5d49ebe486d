"""Blocks as HTML, for pages and the report. All escaping is left to the templates."""

import base64
import json
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from typing import TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined

from pathforge_core.figures.style import least_width
from pathforge_core.model.options import with_flags
from pathforge_core.model.problem import Problem
from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import Changes
from pathforge_core.views.blocks.grid import Grid
from pathforge_core.views.blocks.view import Cautions, Chart, Closeup, Gallery, Problems, Text

#: The blocks that need no widget. Each has the template of its own name.
Printed: TypeAlias = Text | Problem | Cautions | Problems | Grid | Gallery | Closeup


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
    environment.filters |= {"data_url": _data_url, "with_flags": with_flags}
    environment.globals |= {"count": count, "least_width": least_width}
    return environment


def _data_url(picture: bytes) -> str:
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


@cache
def stylesheet() -> str:
    """Return the blocks' styles, which suit light and dark pages."""
    return (files(__package__) / "templates" / "parts.css").read_text()


def html_of(
    blocks: Iterable[Printed | Chart], completed: Callable[[Changes], Changes] | None = None
) -> str:
    """Render the blocks. A chart becomes only its data, which the report's script draws.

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
