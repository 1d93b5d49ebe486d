"""One self-contained HTML file, made of the pages' own views."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from plotly.offline import get_plotlyjs

from pathforge_core.comparison.summary.members import splitting_columns
from pathforge_core.export.markup import Printed, html_of, stylesheet, templates
from pathforge_core.export.pseudonyms import Censor
from pathforge_core.model.problem import Problem
from pathforge_core.model.scope import spelled
from pathforge_core.model.settings import COHORT
from pathforge_core.model.text import plural
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.version import VERSION
from pathforge_core.views.checks import checks
from pathforge_core.views.choices import LOCAL, Choices
from pathforge_core.views.confusion import confusion
from pathforge_core.views.gallery import with_pseudonyms
from pathforge_core.views.grid import Grid
from pathforge_core.views.questions import Question, question
from pathforge_core.views.repeats import repeats_said
from pathforge_core.views.request import Request
from pathforge_core.views.tables import grid_of
from pathforge_core.views.view import (
    Block,
    Chart,
    Columns,
    Gallery,
    Parts,
    Problems,
    Row,
    Slot,
    Table,
    Text,
    sentences,
    view,
)
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.problems import all_problems

_MOST_ROWS = 1000
#: The parameters that can put an id into a view.
_NAMING_IDS = ("query", "sample", "view")


@view
def _confusions(request: Request) -> Iterator[Block]:
    for entry in request.readable:
        yield Text(entry.name * (len(request.readable) > 1), "heading")
        yield from confusion(request.only(entry)).blocks


def sections(request: Request, on_screen: str = "") -> dict[str, tuple[str, Question]]:
    """Return each section's title and view, by the page that shows the same."""
    task = request.task
    has_repeats = repeats_said(request.listed) or any(map(splitting_columns, request.listed))
    has_cohorts = len({entry.run.settings.get(COHORT) for entry in request.listed}) > 1
    titles = {"table": "Table"} if has_repeats or has_cohorts or on_screen == "table" else {}
    titles |= {"runs": "Ranking", "compare": "Comparison"}
    if task.has_samples:
        titles |= {"labels": plural(task.label).title(), "confusion": "Confusion"}
        titles |= {"thresholds": "Thresholds", "calibration": "Calibration"}
        titles |= {"queries": plural(task.sample).title()}
        is_counted = task is CLASSIFICATION and request.lineup.catalog.series
        titles |= {"counts": "Counts"} if is_counted else {}
    else:
        titles |= {"details": "The first of those runs"}
    return {
        page: (title, _confusions if page == "confusion" else question(page, request))
        for page, title in titles.items()
    }


def report_html(
    catalog: Catalog, requests: Sequence[Request], *, on_screen: str = "", pseudonyms: bool = False
) -> bytes:
    """Write a chapter for each request. With ``pseudonyms``, no id and no picture is in the file.

    The parameters that stay behind on a page switch hold only for the page ``on_screen``.
    """
    censor = Censor.of(requests) if pseudonyms else None
    entries = tuple(entry for request in requests for entry in request.entries)
    problems = checks(all_problems(catalog, entries, max(each.k for each in requests)), entries)
    template = templates().get_template("report.html")
    return template.render(
        name=catalog.name,
        made=f"{date.today()} by PathForge Dashboard {VERSION}",
        synthetic=catalog.is_synthetic,
        pseudonyms=pseudonyms,
        chapters=[_Chapter(catalog, censor).of(request, on_screen) for request in requests],
        problems=html_of(_Chapter(catalog, censor).pieces(problems.blocks, Choices())),
        stylesheet=stylesheet(),
        plotly=get_plotlyjs(),
    ).encode(errors="replace")


@dataclass(slots=True)
class _Chapter:
    """Says each caution and each sentence of the methods once."""

    catalog: Catalog
    censor: Censor | None
    methods: dict[str, None] = field(default_factory=dict)
    said: set[str] = field(default_factory=set)

    def of(self, request: Request, on_screen: str) -> dict[str, object]:
        written = {}
        for page, (title, answer) in sections(request, on_screen).items():
            left_out = (*LOCAL * (page != on_screen), *_NAMING_IDS * bool(self.censor))
            given = {k: values for k, values in request.choices.given.items() if k not in left_out}
            found = answer(replace(request, choices=Choices(given), has_pictures=not self.censor))
            if not found.answer:  # Its cautions are all that it has to say.
                self.said.clear()
            pieces = list(self.pieces(found.blocks, Choices(given)))
            if page != "confusion":  # It has an answer for each run, under that run's name.
                pieces.sort(key=lambda piece: not isinstance(piece, Text) or piece.role != "answer")
            written[title] = html_of(pieces)
        columns = sorted({entry.card.basis.label_column for entry in request.entries} - {""})
        limits = spelled((*request.lineup.scope.slices, *request.filters[1]))
        scope = sentences(
            columns and f"Labels from {', '.join(columns)}.", limits and f"Only {limits}."
        )
        methods = sentences(scope, *self.methods)
        return {
            "title": ": ".join(filter(None, (request.task.title, *request.lineup.experiments()))),
            "scope": scope,
            "sections": written,
            "methods": methods,
        }

    def pieces(self, blocks: Iterable[Block], choices: Choices) -> Iterator[Printed | Chart]:
        for block in blocks:
            match block:
                case Text(words, "method"):
                    self.methods[words] = None
                case Text(_, role) if role != "hint":
                    yield block
                case Problem() if (words := str(cleaned := self._cleaned(block))) not in self.said:
                    self.said.add(words)
                    yield cleaned
                case Table(rows=rows) if rows:
                    yield grid_of(block, choices, _MOST_ROWS)
                case Gallery(cards) if self.censor:
                    yield Gallery(with_pseudonyms(cards))
                case Gallery() | Grid() | Chart():
                    yield block
                case Problems(problems, names):
                    yield Problems(list(map(self._cleaned, problems)), names)
                case Row(inner) | Slot(stand_ins=inner):
                    yield from self.pieces(inner, choices)
                case Columns(columns):
                    yield from self.pieces((each for column in columns for each in column), choices)
                case Parts(switch, parts):
                    is_chosen = switch.value != next(iter(parts))
                    for name, part in parts.items():
                        if part.is_reported or (is_chosen and name == switch.value):
                            yield from self.pieces(block.view(name).blocks, choices)

    def _cleaned(self, problem: Problem) -> Problem:
        problem = problem.placed(self.catalog.location.base)
        return self.censor.cleaned(problem) if self.censor else problem
