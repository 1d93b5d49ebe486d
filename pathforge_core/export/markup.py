"""Blocks as HTML, for pages and the report. All escaping is left to the templates."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from typing import TypeAlias

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.io.json import to_json_plotly

from pathforge_core.figures.style import least_width
from pathforge_core.model.options import with_flags
from pathforge_core.model.problem import Problem
from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import Changes
from pathforge_core.views.blocks.grid import Bars, Grid
from pathforge_core.views.blocks.view import Cautions, Details, Problems, Text

#: The blocks that need no widget. Each has the template of its own name.
Printed: TypeAlias = Text | Problem | Cautions | Problems | Grid | Bars | Details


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
        "figure_json": figure_json,
    }
    return environment


def rendered(template: str, **values: object) -> str:
    return templates().get_template(f"{template}.html").render(values)


def figure_json(figure: go.Figure) -> str:
    """Leave out Plotly's theme, as ``figures.js`` has one for light and dark."""
    document = figure.to_dict()
    document["layout"].pop("template", None)
    return str(to_json_plotly(document))


def stylesheet() -> str:
    """Return the blocks' styles, which suit light and dark pages."""
    return text_of("parts.css")


def gallery_assets() -> tuple[str, str]:
    """Return the script that defines the class ``Gallery``, and its styles."""
    return text_of("elements.js", "viewer.js", "gallery.js"), text_of("gallery.css")


@cache
def text_of(*names: str) -> str:
    return "\n".join((files(__package__) / "templates" / x).read_text("utf-8") for x in names)


def html_of(
    blocks: Iterable[Printed],
    completed: Callable[[Changes], Changes] | None = None,
) -> str:
    """Render the blocks.

    ``completed`` expands a click's changes to all that it changes in the URL. Without it,
    nothing is clickable.
    """
    step = (lambda changes: json.dumps(completed(changes))) if completed else None
    written = "".join(rendered(type(x).__name__.lower(), block=x, step=step) for x in blocks)
    return f'<div class="pf-blocks">{written}</div>' if written.strip() else ""
