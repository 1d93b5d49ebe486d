"""A report's screens as HTML. The script later unlinks whatever leads to no screen."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from pathforge_core.comparison.side_by_side import CHANGES
from pathforge_core.export.identifiers import without_ids
from pathforge_core.export.markup import Printed, html_of, templates
from pathforge_core.export.pseudonyms import IdRedactor
from pathforge_core.export.report.chapter import Chapter
from pathforge_core.export.report.galleries import Galleries
from pathforge_core.export.report.screens import Control, Screen
from pathforge_core.model.problem import Problem
from pathforge_core.views.blocks.choices import Changes, Choices, Pick, to_page
from pathforge_core.views.blocks.gallery import Gallery
from pathforge_core.views.blocks.grid import Grid
from pathforge_core.views.blocks.table_layout import grid_of, in_linked_order
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Details,
    Link,
    Problems,
    Row,
    Slot,
    Table,
    Tabs,
    Text,
    TextInput,
    collapse_warnings,
)
from pathforge_core.views.pages import PAGES

_MOST_ROWS = 1000
#: The parameters that a click in a report can set.
_HELD = {"/", "task", "where", "slice", "run", "baseline", "view", "order"}
_HELD |= {"operating_point", "fit_on", "label", "predicted", "outcome"}
_NOWHERE = {"/": "nowhere"}


@dataclass(eq=False)
class Drawing:
    """Draws a chapter's screens, and gathers their sentences for its Methods."""

    chapter: Chapter
    galleries: Galleries
    redactor: IdRedactor | None
    methods: dict[str, None] = field(default_factory=dict)

    def html(self, screen: Screen, *, is_static: bool = False) -> Markup:
        """A static screen has only its sentences and tables, for a reader without JavaScript."""
        drawer = _ScreenDrawer(self, screen, is_static)
        body = drawer.html(screen.view.blocks) + Markup(html_of([Details(drawer.details)]))
        controls = "" if is_static else _parts().controls(screen.controls)
        title = PAGES[screen.page].title_for(self.chapter.request.task)
        subgroup = ", ".join(pair.replace(":", " = ", 1) for pair in screen.state.get("slice", ()))
        if subgroup and screen.page != "counts":  # A season is always counted whole.
            drawer.answers.append(Text(f"Only {subgroup} is scored here.", "answer"))
        return self._framed(title, drawer.answers, controls, body)

    def methods_html(self) -> Markup:
        """Draw the Methods, once all other screens have added their sentences."""
        request = self.chapter.request
        columns = {each.summary.comparability.label_column for each in request.scored_runs} - {""}
        labels = f"Labels from {', '.join(sorted(columns))}." if columns else ""
        texts = (labels, *request.descriptions(), *self.methods)
        return self._framed("Methods", [], "", Markup(_parts().paragraphs(filter(None, texts))))

    def _framed(self, title: str, answers: list[Text], controls: str, body: Markup) -> Markup:
        answer = Markup(html_of(answers))
        return Markup(_parts().screen(title, self.chapter.title, answer, controls, body))


@dataclass(eq=False)
class _ScreenDrawer:
    drawing: Drawing
    screen: Screen
    is_static: bool
    answers: list[Text] = field(default_factory=list)
    details: list[str] = field(default_factory=list)

    def html(self, blocks: Iterable[Block]) -> Markup:
        cleaned = [self._cleaned(x) if isinstance(x, Problem) else x for x in blocks]
        return Markup("").join(part for x in collapse_warnings(cleaned) for part in self._drawn(x))

    def _drawn(self, block: Block) -> Iterator[str]:
        match block:
            case Text(_, "answer"):
                self.answers.append(block)
            case Text(words, "method" | "reading"):
                self.drawing.methods[words] = None
            case Text(words, "detail"):
                self.details += filter(None, [words])
            case Text(_, "hint"):
                pass
            case Problems(problems, names):
                yield self._printed(Problems(list(map(self._cleaned, problems)), names))
            case Table(rows=rows) if rows:
                yield self._table(block)
            case Grid():
                yield self._printed(block._replace(ticked=None))
            case _ if isinstance(block, Printed):
                yield self._printed(block)
            case Chart(caption=caption):
                yield "" if self.is_static else _parts().chart(block, self._clicks(block))
                yield self._printed(Text(caption))
            case Gallery(link=link) if not self.is_static and self._holds_run_of(link):
                yield _parts().gallery(self.drawing.galleries.add(block))
            case Row(inner) | Slot(fallback=inner):
                yield self.html(inner)
            case Columns(columns, widths):
                yield _parts().columns(list(map(self.html, columns)), widths)
            case Tabs(switch, _, beside):
                yield from self._drawn(switch)
                yield from (self.html(beside), self.html(block.view(switch.value).blocks))
            case Pick(_, "view", titles, value) if len(self.screen.tabs) > 1 and not self.is_static:
                held = (name for name in titles if name in self.screen.tabs)
                options = [(titles[name], {"view": [name]}, name == value) for name in held]
                yield _parts().controls([Control("", options, is_tabs=True)])
            case Pick(_, "view", titles, value) if value != next(iter(titles)):
                yield self._printed(Text(titles[value], "heading"))
            case Pick(title, name, options, value, "menu") if value and value in options:
                yield from self._setting(title, name, options[value])
            case TextInput(title, name) if typed := self.screen.choices.text(name).strip():
                yield from self._setting(title, name, typed)
            case Link(page, changes, title) if not self.is_static:
                step = json.dumps(self._completed(to_page(page, changes)))
                # The title of such a link is the count of fixed or broken samples.
                yield _parts().link(title, step, changes.get("outcome") in CHANGES)

    def _holds_run_of(self, link: Changes | None) -> bool:
        return not link or link["run"] in self.drawing.chapter.runs

    def _printed(self, block: Printed) -> Markup:
        return Markup(html_of([block], None if self.is_static else self._completed))

    def _setting(self, title: str, name: str, value: str) -> Iterator[Markup]:
        """State a choice that the reader cannot change, unless it is a default of another page."""
        if self.screen.page == self.drawing.chapter.on_screen or self.screen.choices.text(name):
            redactor, words = self.drawing.redactor, f"{title}: {value}."
            yield self._printed(Text(without_ids(words, redactor.ids) if redactor else words))

    def _table(self, table: Table) -> str:
        """The ranking and the paper's table can be sorted, and a run's row leads to its pages."""
        is_sortable = table.key and not self.is_static and len(table.sheet.frame) <= _MOST_ROWS
        grid = grid_of(table, Choices() if is_sortable else self.screen.choices, _MOST_ROWS)
        own = (x for x in self.drawing.chapter.pages if PAGES[x].section in ("Diagnose", "Inspect"))
        if grid.ticked is not None and grid.ticks == "run":
            page = next(own, "")
            lines = [
                x._replace(link=to_page(page, {"run": x.run})) if x.run else x for x in grid.lines
            ]
            grid = grid._replace(lines=lines)
        printed = self._printed(grid._replace(ticked=None))
        if not is_sortable:
            return printed
        orders = {
            order: in_linked_order(table, Choices({"order": [order]})).frame.index.tolist()
            for cell in grid.head
            if cell.link
            for order in _both_ways(str(cell.link["order"]))
        }
        return Markup(_parts().sortable(printed, json.dumps(orders)))

    def _clicks(self, chart: Chart) -> str:
        return json.dumps([list(map(self._completed, points)) for points in chart.clicks])

    def _completed(self, changes: Changes) -> Changes:
        """A cell of the confusion matrix opens the gallery, which can filter in the browser."""
        if self.screen.page == "confusion" and "/" not in changes and "predicted" in changes:
            changes = to_page("queries", changes)
        changes = self.drawing.chapter.without_own(changes)
        # Other parameters lead to no screen, and can hold ids.
        return changes if all(name in _HELD for name in changes if changes[name]) else _NOWHERE

    def _cleaned(self, problem: Problem) -> Problem:
        problem = problem.placed(self.drawing.chapter.request.run_set.catalog.location.base)
        return self.drawing.redactor.cleaned(problem) if self.drawing.redactor else problem


def _both_ways(order: str) -> tuple[str, str]:
    table, _, column = order.partition(":")
    return order, f"{table}:{column[1:] if column.startswith('-') else f'-{column}'}"


def _parts() -> Any:
    return templates().get_template("report_parts.html").module
