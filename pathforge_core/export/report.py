"""One self-contained HTML file, made of the pages' own views."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date

from plotly.offline import get_plotlyjs

from pathforge_core.comparison.side_by_side import CHANGES
from pathforge_core.comparison.summary.members import splitting_columns
from pathforge_core.export.identifiers import HIDDEN, without_ids
from pathforge_core.export.markup import Printed, gallery_assets, html_of, stylesheet, templates
from pathforge_core.export.pseudonyms import IdRedactor, with_pseudonyms
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.settings import COHORT
from pathforge_core.version import VERSION
from pathforge_core.views.blocks.choices import LOCAL, Choices, Pick
from pathforge_core.views.blocks.gallery import Gallery
from pathforge_core.views.blocks.grid import Grid
from pathforge_core.views.blocks.table_layout import grid_of
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Link,
    Problems,
    Row,
    Slot,
    Table,
    Tabs,
    Text,
    TextInput,
    sentences,
    view,
)
from pathforge_core.views.checks.problems import checks
from pathforge_core.views.counts.page import counts
from pathforge_core.views.pages import PAGES, opened_on, view_function
from pathforge_core.views.shared.methods import repeats_notice
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table.request import TableRequest
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.problems import all_problems

_MOST_CARDS = 24
_MOST_ROWS = 1000
#: The parameters that can put an id into a view. On Queries, ``query`` only filters.
_NAMING_IDS = ("query", "sample")
_LEFT_OUT = "The view that was on the screen is left out, as it can show ids."


@view
def confusions(request: Request) -> Iterator[Block]:
    for scored in request.readable:
        yield Text(scored.name if len(request.readable) > 1 else "", "heading")
        yield from view_function("confusion", request)(request.only(scored)).blocks


def sections(request: Request, on_screen: str = "") -> dict[str, str]:
    """Map each section's page to its title.

    The page ``on_screen`` is included too, but not the list of problems, which ends every report.
    """
    task = request.task
    has_repeats = repeats_notice(request.filtered_runs) or any(
        map(splitting_columns, request.filtered_runs)
    )
    has_cohorts = len({scored.run.settings.get(COHORT) for scored in request.filtered_runs}) > 1
    # Checks ends the report. Details is of interest only where there is little else.
    left_out = {"checks", "slide", "details" if task.has_samples else "confusion"}
    if not (has_repeats or has_cohorts or on_screen == "table"):
        left_out.add("table")
    first = ("table", "compare") if _compares_methods(request) else ("table",)
    pages = sorted(request.run_set.pages, key=lambda page: page not in first)
    titles = {
        path: PAGES[path].report_title or PAGES[path].title_for(task)
        for path in pages
        if path not in left_out
    }
    if on_screen and (on_screen != "checks" or request.choices.text("view") in task.tabs):
        titles.setdefault(on_screen, on_screen.title())
    if view_function("runs", request) is counts:  # A season's first page is Counts.
        del titles["runs"]
    return titles


def _compares_methods(request: Request) -> bool:
    """Unless runs are ticked, the best two of many folds would only be the luckiest."""
    return bool(repeats_notice(request.filtered_runs)) and not request.ticked


def _on_best_rows(request: Request) -> Request:
    """Tick the table's first two rows, unless the link ticks others."""
    table_request = TableRequest(request)
    with suppress(InputError):  # The table's section says why there is none.
        if (summary := table_request.table()) and len(table_request.ticked(summary)) < 2:
            rows = [summary.grid.of_row(row)[0].scored.id for row in summary.grid.rows[:2]]
            return replace(request, choices=Choices({**request.choices.given, "row": rows[::-1]}))
    return request


def report_html(
    catalog: Catalog, requests: Sequence[Request], *, on_screen: str = "", pseudonyms: bool = False
) -> bytes:
    """Write a chapter for each request. With ``pseudonyms``, ids and pictures are left out.

    Page-specific parameters (``LOCAL``) apply only to the page ``on_screen``.
    """
    if on_screen == "files":  # It shows the files' own rows, which no report should hold.
        on_screen = ""
    redactor = IdRedactor.of(requests) if pseudonyms else None
    scored_runs = tuple(scored for request in requests for scored in request.scored_runs)
    problems = checks(
        all_problems(catalog, scored_runs, max(each.k for each in requests)), scored_runs
    )
    template = templates().get_template("report.html")
    return template.render(
        name=catalog.name,
        made=f"{date.today()} by PathForge Dashboard {VERSION}",
        synthetic=catalog.is_synthetic,
        pseudonyms=pseudonyms,
        chapters=[_Chapter(catalog, redactor).of(request, on_screen) for request in requests],
        problems=html_of(_Chapter(catalog, redactor).pieces(problems.blocks, Choices())),
        stylesheet=stylesheet(),
        plotly=get_plotlyjs(),
        gallery_script=gallery_assets()[0],
        gallery_style=gallery_assets()[1],
    ).encode(errors="replace")


@dataclass(slots=True)
class _Chapter:
    """Writes one task's sections, with each warning and each sentence of the methods only once."""

    catalog: Catalog
    redactor: IdRedactor | None
    methods: dict[str, None] = field(default_factory=dict)
    shown_problems: set[str] = field(default_factory=set)
    #: Whether the section that is being written is of the page on the screen.
    is_on_screen: bool = False

    def of(self, request: Request, on_screen: str) -> dict[str, object]:
        written = {}
        if on_screen == "runs" and view_function("runs", request) is counts:
            on_screen = "counts"
        for page, title in sections(request, on_screen).items():
            if self.redactor and _page_may_show_ids(request, page):
                written[title] = html_of([Text(_LEFT_OUT)])
                continue
            is_left_out = page == on_screen and self.redactor and _tab_may_show_ids(request, page)
            self.is_on_screen = page == on_screen and not is_left_out
            page_request = self._request_for(page, request)
            make_view = confusions if page == "confusion" else view_function(page, page_request)
            page_view = make_view(page_request)
            if not page_view.answer:  # Without an answer, repeated warnings are all it has.
                self.shown_problems.clear()
            pieces = list(self.pieces(page_view.blocks, Choices(page_request.choices.given)))
            if page != "confusion":  # It has an answer for each run, under that run's name.
                pieces.sort(key=lambda piece: not isinstance(piece, Text) or piece.role != "answer")
            written[title] = html_of([*pieces, Text(_LEFT_OUT if is_left_out else "")])
        columns = sorted(
            {scored.summary.comparability.label_column for scored in request.scored_runs} - {""}
        )
        scope = sentences(columns and f"Labels from {', '.join(columns)}.", *request.descriptions())
        methods = sentences(scope, *self.methods)
        return {
            "title": ": ".join(filter(None, (request.task.title, *request.run_set.experiments()))),
            "scope": scope,
            "sections": written,
            "methods": methods,
        }

    def _request_for(self, page: str, request: Request) -> Request:
        """If no run is selected, the page on the screen keeps its default selection."""
        left_out = {*(() if self.is_on_screen else LOCAL), *(_NAMING_IDS if self.redactor else ())}
        left_out -= {"query"} if page == "queries" else set()
        given = {k: values for k, values in request.choices.given.items() if k not in left_out}
        if self.is_on_screen and page != "compare":
            request = replace(request, usual_count=1, needs_predicted_labels=page == "confusion")
        request = replace(request, choices=Choices(given), has_pictures=not self.redactor)
        is_of_folds = _compares_methods(request) and not self.is_on_screen
        if is_of_folds and page == "compare":
            return _on_best_rows(request)
        return opened_on(page, request, always=is_of_folds)

    def pieces(
        self, blocks: Iterable[Block], choices: Choices
    ) -> Iterator[Printed | Chart | Gallery]:
        for block in blocks:
            match block:
                case Text(words, "method" | "reading"):
                    self.methods[words] = None
                case Text(_, role) if role != "hint":
                    yield block
                case Problem() if (
                    words := str(cleaned := self._cleaned(block))
                ) not in self.shown_problems:
                    self.shown_problems.add(words)
                    yield cleaned
                case Table(rows=rows) if rows:
                    yield grid_of(block, choices, _MOST_ROWS)
                case Gallery():
                    yield from self._excerpt(block, choices)
                case Grid():
                    yield block
                case Chart(caption=caption):
                    yield from (block, Text(caption))
                case Problems(problems, names):
                    yield Problems(list(map(self._cleaned, problems)), names)
                case Row(inner) | Slot(fallback=inner):
                    yield from self.pieces(inner, choices)
                case Columns(columns):
                    yield from self.pieces((each for column in columns for each in column), choices)
                case Pick(title, name, options, value, "menu") if value and value in options:
                    if self.is_on_screen or choices.text(name):
                        choice = f"{title}: {options[value]}."
                        yield Text(
                            without_ids(choice, self.redactor.ids) if self.redactor else choice
                        )
                case TextInput(title, name) if typed := choices.text(name).strip():
                    yield Text(f"{title}: {HIDDEN if self.redactor else typed}.")
                case Link(_, changes, title) if changes.get("outcome") in CHANGES:
                    yield Text(f"{title}.")  # Its title is the count of fixed or broken samples.
                case Tabs(switch, tabs):
                    for name, tab in tabs.items():
                        if self.is_on_screen and name == switch.value:
                            yield Text(tab.title, "heading")
                        elif not tab.is_reported:
                            continue
                        yield from self.pieces(block.view(name).blocks, choices)

    def _excerpt(self, gallery: Gallery, choices: Choices) -> Iterator[Printed | Chart | Gallery]:
        """Keep the first cards that the filters leave, and say which filters those are."""
        cards, layout = gallery.cards, gallery.layout
        if layout == "browse":
            picks = [menu.pick(choices) for menu in (*cards.filters, cards.sort) if menu]
            yield from self.pieces([*picks, TextInput("Id", "query", "")], choices)
        has_hits = any(result.hits for card in cards.cards[:_MOST_CARDS] for result in card.results)
        size = gallery.limit or (_MOST_CARDS // 3 if has_hits else _MOST_CARDS)
        cards = cards.only(cards.matching(choices)[gallery.start :][:size])
        yield gallery._replace(
            cards=with_pseudonyms(cards) if self.redactor else cards,
            layout="list" if layout == "browse" else layout,
            start=0,
        )

    def _cleaned(self, problem: Problem) -> Problem:
        problem = problem.placed(self.catalog.location.base)
        return self.redactor.cleaned(problem) if self.redactor else problem


def _page_may_show_ids(request: Request, page: str) -> bool:
    """Details lists files, and Counts has ids that another task's redactor lacks."""
    if page == "details":
        return request.task.has_samples
    has_season = any(map(request.run_set.catalog.is_season, request.run_set.runs))
    return page == "slide" or (page == "counts" and not has_season)


def _tab_may_show_ids(request: Request, page: str) -> bool:
    tab = request.choices.text("view")
    return bool(tab) and tab not in PAGES[page].tabs_without_ids
