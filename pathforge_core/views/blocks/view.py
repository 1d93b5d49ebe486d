"""A view is the answer to one question for one request, as a list of blocks.

A page, a download, the report and a command each draw the blocks that they can.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, ParamSpec, TypeAlias, TypeVar

import pandas as pd

from pathforge_core.figures.scale import Scale
from pathforge_core.model.problem import SEVERITIES, InputError, Problem, Severity
from pathforge_core.views.blocks.choices import Changes, Choices, Pick, Picks
from pathforge_core.views.blocks.grid import Grid
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.thumbnails import Card, Thumbnail

if TYPE_CHECKING:
    import plotly.graph_objects as go

Arguments = ParamSpec("Arguments")
Kind = TypeVar("Kind")


class Text(NamedTuple):
    """The ``answer`` comes first. Only a page shows a ``hint``, and only a report a ``method``."""

    words: str
    role: Literal["answer", "heading", "lead", "caption", "hint", "method"] = "caption"


class Link(NamedTuple):
    """A step to another page, or with a blank one within this page. The title is fixed text."""

    page: str
    changes: Changes
    title: str = ""


class Plot(NamedTuple):
    """A column whose interval is drawn in each row."""

    column: str
    #: The column of flags that say whose point is filled.
    filled: str
    #: Where a line is drawn; by default at the first value of the row's group.
    guide: float | None = None
    #: By the column ``run``.
    colors: Mapping[str, str] = MappingProxyType({})


class TableStyle(NamedTuple):
    """How a table is drawn. Its downloads have every column, as text and numbers."""

    hidden: Collection[str] = ()
    #: By column: ``wide`` is not on a phone, ``narrow`` only there, and a ``name`` wraps.
    styles: Mapping[str, str] = MappingProxyType({})
    plot: Plot | None = None
    #: The ticked runs, if the rows are runs that can be ticked.
    ticked: Sequence[str] | None = None
    #: If each row stands for several runs, the id that its checkbox puts in the parameter ``row``.
    row_ids: Sequence[str] = ()
    #: The columns whose cells are drawn with a bar and an interval, and the scale of each.
    bars: Mapping[str, Scale] = MappingProxyType({})


class Table(NamedTuple):
    sheet: Sheet
    #: How many rows a page shows at first. With 0, it only offers the download.
    rows: int = 20
    #: What a click on a row changes.
    on_click: Callable[[int], Changes] | None = None
    style: TableStyle = TableStyle()
    #: What links call it, where the sheet's name varies.
    key: str = ""
    #: Takes a row's position and a column of ``bars``, and returns what a click there changes.
    on_bar_click: Callable[[int, str], Changes | None] | None = None

    @property
    def name(self) -> str:
        return self.key or self.sheet.name


class Download(NamedTuple):
    """A table that is not shown, and is computed only if someone asks for the file."""

    name: str
    sheet: Callable[[], Sheet]


class Chart(NamedTuple):
    name: str
    figure: "go.Figure"
    #: Its numbers, if they are in no table beside it.
    data: Sheet | None = None
    #: Where a click on a point of a trace leads.
    on_click: Callable[[int, int], Link] | None = None


class Gallery(NamedTuple):
    cards: Sequence[Card] = ()
    thumbnails: Sequence[Thumbnail] = ()
    #: All the marks of the link, if the tiles have boxes.
    ticked: Sequence[str] | None = None


class Closeup(NamedTuple):
    """Large pictures over the page. ``steps`` are buttons with fixed titles."""

    title: str
    thumbnails: Sequence[Thumbnail]
    steps: Mapping[str, Changes | None]
    close: Changes


class Photo(NamedTuple):
    jpeg: bytes
    #: Fixed text.
    caption: str


class Problems(NamedTuple):
    """A full list. ``names`` gives each run id its name."""

    problems: Sequence[Problem]
    names: Mapping[str, str]

    def kinds(self) -> list[list[Problem]]:
        """Gather the problems that have one remedy, so that hundreds of runs make a short list."""
        kinds: dict[tuple[str, str], list[Problem]] = {}
        for problem in self.problems:
            kinds.setdefault((problem.severity, problem.remedy), []).append(problem)
        return list(kinds.values())


class Cautions(NamedTuple):
    """Several on one line, which opens. The gravest comes first."""

    problems: Sequence[Problem]


class Records(NamedTuple):
    """What a command prints as JSON, and the Python API returns."""

    frame: pd.DataFrame


class TextInput(NamedTuple):
    title: str
    parameter: str
    placeholder: str
    default: str = ""
    #: In pixels.
    width: int = 170


class Pager(NamedTuple):
    page: int
    pages: int
    size: int

    @classmethod
    def linked(cls, choices: Choices, rows: int, size: int) -> "Pager":
        pages = max(1, -(-rows // size))
        return cls(int(choices.number("page", 1, pages, whole=True) or 1), pages, size)

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[(self.page - 1) * self.size : self.page * self.size]


class Slot(NamedTuple):
    """A place for a control that only the page knows how to draw, and what it needs."""

    name: str
    arguments: tuple[Any, ...] = ()
    #: What to say instead, where there is no page.
    fallback: Sequence[Problem] = ()


class Row(NamedTuple):
    """Small things on one line."""

    blocks: Sequence["Block"]


class Columns(NamedTuple):
    columns: Sequence[Sequence["Block"]]
    widths: Sequence[int] = ()


class Tab(NamedTuple):
    title: str
    blocks: Callable[[], Iterable["Block"]]
    #: Whether a report has it even if it is not the one on the screen.
    is_reported: bool = False


class Tabs(NamedTuple):
    """Alternatives, each computed only if it is looked at. ``beside`` shares the switch's line."""

    switch: Pick[str]
    tabs: Mapping[str, Tab]
    beside: Sequence["Block"] = ()

    @classmethod
    def of(cls, choices: Choices, tabs: Mapping[str, Tab], *beside: "Block") -> "Tabs":
        titles = {name: tab.title for name, tab in tabs.items()}
        return cls(choices.pick("View", "view", titles, style="tabs"), tabs, beside)

    def view(self, name: str) -> "View":
        return view(self.tabs[name].blocks)()


Block: TypeAlias = (
    (Text | Problem | Cautions | Problems | Link | Table | Download | Grid | Chart | Records)
    | (Gallery | Closeup | Photo)
    | (Pick[Any] | Picks | TextInput | Pager | Slot | Row | Columns | Tabs)
)


@dataclass(frozen=True, slots=True)
class View:
    """A ``Problem`` among the blocks is a caution."""

    blocks: list[Block] = field(default_factory=list)

    @property
    def answer(self) -> str:
        return " ".join(text.words for text in self.all(Text) if text.role == "answer")

    def all(self, kind: type[Kind]) -> list[Kind]:
        """Return the blocks of one kind, those in rows, columns and the chosen part too."""
        return [block for block in _flat(self.blocks) if isinstance(block, kind)]


def view(blocks: Callable[Arguments, Iterable[Block]]) -> Callable[Arguments, View]:
    """Keep what a question could give, and end it with the reason why it could give no more."""

    @wraps(blocks)
    def collect(*args: Arguments.args, **kwargs: Arguments.kwargs) -> View:
        result = View()
        try:
            for block in blocks(*args, **kwargs):
                result.blocks.append(block)
        except InputError as error:
            result.blocks.append(error.problem)
        return result

    return collect


def caution(sentence: str, severity: Severity = "warning") -> Problem:
    return Problem(sentence.removesuffix("."), "", severity)


def sentences(*parts: object) -> str:
    """Join those that are not blank."""
    return " ".join(str(part) for part in parts if part)


def join_names(names: Sequence[str]) -> str:
    """Write ``a, b and c``."""
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def collapse_warnings(blocks: Sequence[Block]) -> list[Block]:
    """Gather the problems into one line, so that the view's figure stays on the first screen.

    The line takes the place of the first problem. A problem that is the last block is left as it
    is, because it explains why the view ends there.
    """
    places = [at for at, block in enumerate(blocks[:-1]) if isinstance(block, Problem)]
    if not places:
        return list(blocks)
    problems = [block for block in blocks[:-1] if isinstance(block, Problem)]
    problems.sort(key=lambda problem: SEVERITIES.index(problem.severity))
    rest = [block for at, block in enumerate(blocks) if at not in places]
    return [*rest[: places[0]], Cautions(problems), *rest[places[0] :]]


def _flat(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        match block:
            case Row(inner):
                yield from _flat(inner)
            case Columns(columns):
                yield from _flat(each for column in columns for each in column)
            case Tabs(switch):
                yield from _flat(block.view(switch.value).blocks)
