"""A table as it is drawn: cells with text, intervals or bars."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from pathforge_core.figures.scale import Scale
from pathforge_core.views.blocks.choices import Changes


class Mark(NamedTuple):
    """A point with its interval, or a bar. Positions are percentages, from ``Scale.place``."""

    at: float | None
    low: float | None
    high: float | None
    #: The position of a reference line.
    guide: float | None
    color: str = ""
    #: CSS classes: ``bar``, ``hollow``.
    style: str = ""

    @classmethod
    def on(
        cls,
        scale: Scale,
        value: float,
        interval: Sequence[float] = (),
        guide: float = math.nan,
        color: str = "",
        style: str = "",
    ) -> Self:
        low, high = map(scale.place, interval or (math.nan, math.nan))
        return cls(scale.place(value), low, high, scale.place(guide), color, style)


class Shade(NamedTuple):
    """One square of a small matrix. ``strength`` is from 0 to 1."""

    strength: float
    title: str
    is_right: bool


class Cell(NamedTuple):
    text: str = ""
    #: Follows the text, in a quieter colour.
    aside: str = ""
    #: CSS classes, such as ``number``, ``best``, or ``wide`` to hide the cell on phones.
    style: str = ""
    span: int = 1
    #: A run's colour, as a dot before the text.
    color: str = ""
    #: What a click changes.
    link: Changes | None = None
    mark: Mark | None = None
    axis: Scale | None = None
    shades: Sequence[Sequence[Shade]] = ()
    #: Names for the rows of the matrices beside this cell.
    legend: Sequence[str] = ()


class Line(NamedTuple):
    cells: Sequence[Cell]
    #: What a click anywhere on it changes.
    link: Changes | None = None
    #: The run id of its checkbox.
    run: str = ""
    style: str = ""


class Grid(NamedTuple):
    name: str
    head: Sequence[Cell]
    lines: Sequence[Line]
    #: A footer that says how many rows are left out, and links to more.
    foot: Cell | None = None
    #: The ticked runs, if the rows have checkboxes, and the parameter that holds them.
    ticked: Sequence[str] | None = None
    ticks: Literal["run", "row"] = "run"


class Bars(NamedTuple):
    """A few horizontal bars under a title, which need no figure."""

    title: str
    #: Each bar's name, its value as text, and its length as a percentage of the longest.
    rows: Sequence[tuple[str, str, float]]
