"""The ``View``, which is the content of a page as a list of blocks, and most kinds of block.

A block is a frozen value. The page, the report and the commands each draw the kinds that they can.
A new kind is added to ``Block``, and drawn in ``widgets/draw.py`` and ``export/report/``. If it
needs no widget, it is instead added to ``Printed`` in ``export/markup.py`` and given a template.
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
from pathforge_core.views.blocks.gallery import Gallery
from pathforge_core.views.blocks.grid import Bars, Grid
from pathforge_core.views.blocks.sheet import Sheet

if TYPE_CHECKING:
    import plotly.graph_objects as go

Arguments = ParamSpec("Arguments")
Kind = TypeVar("Kind")
Role = Literal["answer", "heading", "lead", "caption", "detail", "hint", "method", "reading"]


class Text(NamedTuple):
    """A sentence or paragraph of plain text, which may contain users' text.

    Parameters
    ----------
    words : str
        A blank text is not drawn.
    role : {"answer", "heading", "lead", "caption", "detail", "hint", "method", "reading"}
        The ``answer`` is the page's finding, and is moved to its top. A ``lead`` opens a section.
        A ``detail`` is at the page's end, one click away. A ``hint`` appears only on the page, and
        a ``method`` only in the Methods of a report or a paper. A ``reading`` says how a file was
        read, and is only in a report's Methods.
    """

    words: str
    role: Role = "caption"


class Link(NamedTuple):
    """A link to another page. ``changes`` are applied to the URL's parameters."""

    page: str
    changes: Changes
    title: str = ""
    #: The name of a Material icon.
    icon: str = "arrow_forward"


class Plot(NamedTuple):
    """Which column of a table is also drawn as a forest plot, with one interval in each row."""

    column: str
    #: The Boolean column that says which points are filled.
    filled: str
    #: Where a line is drawn; by default at the first value of the row's group.
    guide: float | None = None
    #: Colours, keyed by the values of the column ``run``.
    colors: Mapping[str, str] = MappingProxyType({})


class TableStyle(NamedTuple):
    """How a table is drawn on the screen. Downloads ignore it and have every column."""

    hidden: Collection[str] = ()
    #: CSS classes by column: phones hide ``wide``, only phones show ``narrow``, ``name`` wraps.
    styles: Mapping[str, str] = MappingProxyType({})
    plot: Plot | None = None
    #: The ticked runs, if the rows are runs that can be ticked.
    ticked: Sequence[str] | None = None
    #: If each row stands for several runs, the id that its checkbox puts in the parameter ``row``.
    row_ids: Sequence[str] = ()
    #: The columns whose cells hold their own interval, and the scale of any bars.
    bars: Mapping[str, Scale | None] = MappingProxyType({})


class Table(NamedTuple):
    """A sortable table, with a control to download it.

    Parameters
    ----------
    sheet : Sheet
        The data, and how its numbers are printed.
    rows : int, default=20
        How many rows a page shows at first. With 0, it offers only the download.
    on_click : callable, optional
        Takes a row's position in ``sheet.frame``, and returns what a click changes in the URL.
    style : TableStyle, optional
    key : str, optional
        The table's name in the parameters ``order`` and ``more``. The default is the sheet's name.
    on_bar_click : callable, optional
        As ``on_click``, for the cells of ``style.bars``. It also takes the column's name.

    Examples
    --------
    >>> frame = pd.DataFrame({"label": ["MSI", "MSS"], "recall": [0.81, 0.93]})
    >>> table = Table(Sheet("recall", frame), on_click=lambda row: {"label": frame["label"][row]})
    """

    sheet: Sheet
    rows: int = 20
    on_click: Callable[[int], Changes] | None = None
    style: TableStyle = TableStyle()
    key: str = ""
    on_bar_click: Callable[[int, str], Changes | None] | None = None

    @property
    def name(self) -> str:
        return self.key or self.sheet.name


class Download(NamedTuple):
    """A table that is not shown, and is computed only if someone asks for the file."""

    name: str
    sheet: Callable[[], Sheet]


class Chart(NamedTuple):
    """A Plotly figure.

    Parameters
    ----------
    name : str
        Unique on its page. It also names the downloaded picture.
    figure : plotly.graph_objects.Figure
    data : Sheet, optional
        The plotted numbers, to be downloaded if no table on the page has them.
    clicks : list of lists, optional
        For each trace and each of its points, what a click changes in the URL.
    caption : str, optional
        The legend, which is printed below it and in a paper.
    """

    name: str
    figure: "go.Figure"
    data: Sheet | None = None
    clicks: Sequence[Sequence[Changes]] = ()
    caption: str = ""


class Photo(NamedTuple):
    """A picture at full width. The ``caption`` must not contain users' text."""

    jpeg: bytes
    caption: str


class Problems(NamedTuple):
    """A full list of problems. ``names`` maps run ids to names."""

    problems: Sequence[Problem]
    names: Mapping[str, str]

    def kinds(self) -> list[list[Problem]]:
        """Group the problems by remedy, so that hundreds of runs make a short list."""
        kinds: dict[tuple[str, str], list[Problem]] = {}
        for problem in self.problems:
            kinds.setdefault((problem.severity, problem.remedy), []).append(problem)
        return list(kinds.values())


class Cautions(NamedTuple):
    """Several problems collapsed into one line that can be expanded, the most severe first."""

    problems: Sequence[Problem]


class Details(NamedTuple):
    """A page's texts with the role ``detail``, folded away."""

    texts: Sequence[str]


class Records(NamedTuple):
    """What a command prints as JSON, and the Python API returns."""

    frame: pd.DataFrame


class TextInput(NamedTuple):
    """A text box that is bound to a parameter of the URL."""

    title: str
    parameter: str
    placeholder: str


class Slot(NamedTuple):
    """A placeholder for a control that needs the front end.

    The page passes ``draw`` a function under this ``name``, which is called with ``arguments``.
    """

    name: str
    arguments: tuple[Any, ...] = ()
    #: What the report shows in its place.
    fallback: Sequence[Problem] = ()


class Row(NamedTuple):
    """Small blocks, such as controls, on one line."""

    blocks: Sequence["Block"]


class Columns(NamedTuple):
    """Lists of blocks side by side. ``widths`` are relative, and equal by default."""

    columns: Sequence[Sequence["Block"]]
    widths: Sequence[int] = ()


class Tab(NamedTuple):
    title: str
    blocks: Callable[[], Iterable["Block"]]
    #: Whether a report has it even if it is not the one on the screen.
    is_reported: bool = False


class Tabs(NamedTuple):
    """Tabs, of which only the selected one is computed. ``beside`` shares the tab bar's line."""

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
    | (Bars | Details | Gallery | Photo)
    | (Pick[Any] | Picks | TextInput | Slot | Row | Columns | Tabs)
)


@dataclass(frozen=True, slots=True)
class View:
    """The content of one page, tab or command.

    Parameters
    ----------
    blocks : list of Block
        In reading order. A ``Problem`` among them is shown as an error, a warning or a note.

    Examples
    --------
    >>> result = View([Text("UNI ranks first.", "answer"), Row([Text("120 slides")])])
    >>> result.answer
    'UNI ranks first.'
    >>> len(result.all(Text))
    2
    """

    blocks: list[Block] = field(default_factory=list)

    @property
    def answer(self) -> str:
        return " ".join(text.words for text in self.all(Text) if text.role == "answer")

    def all(self, kind: type[Kind]) -> list[Kind]:
        """Return the blocks of one type, including those in rows, columns and the selected tab."""
        return [block for block in _flat(self.blocks) if isinstance(block, kind)]


def view(blocks: Callable[Arguments, Iterable[Block]]) -> Callable[Arguments, View]:
    """Turn a generator of blocks into a function that returns a ``View``.

    If the generator raises ``InputError``, its blocks so far are kept, followed by the problem.

    Examples
    --------
    >>> @view
    ... def sample_size(request: Request) -> Iterator[Block]:
    ...     size = len(request.first.samples().samples)
    ...     yield Text(f"{request.first.name} has {count(size, request.sample_noun)}.", "answer")
    """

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
    """Make a problem without a remedy from a whole sentence."""
    return Problem("remark", sentence.removesuffix("."), "", severity)


def sentences(*parts: object) -> str:
    """Join sentences with spaces. Falsy ones are skipped, so ``condition and text`` works."""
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
