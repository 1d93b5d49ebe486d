"""Collecting a paper's tables and figures from the pages' own views, each with its address."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple, Self
from urllib.parse import urlencode

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.subgroups import subgroups_of
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.export.paper.examples import examples_chart, runs_for_examples
from pathforge_core.export.pseudonyms import IdRedactor
from pathforge_core.model.bands import Bands
from pathforge_core.model.options import OPTIONS
from pathforge_core.model.problem import InputError, Problem, note, refuse
from pathforge_core.model.text import normalize_name
from pathforge_core.runtime.executors import BlockingExecutor
from pathforge_core.views.blocks.choices import Changes, Choices, as_state
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Chart, Table, Text, View, sentences, view
from pathforge_core.views.pages import PAGES, opened_on, view_function
from pathforge_core.views.shared.linked_runs import linked_runs
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table import subgroups
from pathforge_core.views.table.charts import shows_all_folds
from pathforge_core.views.table.layout import table_sheet
from pathforge_core.views.table.page import cell_link, tabs_of
from pathforge_core.views.table.records import problems_of
from pathforge_core.views.table.request import TableRequest
from pathforge_core.workspace.catalog import Catalog

Link = Mapping[str, Sequence[str]]

#: The parameters of a link that the paper follows. Of the others, some can hold ids or a token.
_FOLLOWED = (
    *("task", "tasks", "experiment", "among", "files", "read", "pattern", "groups", "labels"),
    *("where", "slice", "metric", "show", "k", "average", "of"),
    *(option.url for option in OPTIONS.values() if option.url),
)
#: Only this many columns get figures of their own.
_MOST_COLUMNS = 15
#: A worksheet's title can be no longer.
_LONGEST_NAME = 31


class Exhibit(NamedTuple):
    """A table, or a figure with the values that it plots."""

    #: Its files' name, without an ending.
    name: str
    #: The path and the query that open it in the dashboard.
    address: str
    caption: str
    sheet: Sheet
    chart: Chart | None = None


@dataclass(eq=False)
class Paper:
    catalog: Catalog
    link: Link
    request: Request
    comparison: Comparison
    redactor: IdRedactor
    tables: list[Exhibit] = field(default_factory=list)
    figures: list[Exhibit] = field(default_factory=list)
    #: The views' sentences on their methods.
    methods: dict[str, None] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def of(cls, catalog: Catalog, link: Link, comparison: Comparison | None = None) -> Self:
        """Collect what a link to the Table page leads to, or raise ``InputError``.

        ``comparison`` is that page's table, if it has been computed already.
        """
        link = _with_transforms(catalog, link)
        request = _request(catalog, link, "table")
        table_request = TableRequest(request)
        if (comparison := comparison or table_request.table()) is None:
            raise refuse("runs-pending", "Some runs are still being read", "Try again.")
        by = subgroups.linked_columns(request)
        requests = [replace(request, run_set=each) for each in table_request.run_sets]
        redactor = IdRedactor.of(
            requests, [normalize_name(Bands.parse(text).column) for text in by]
        )
        resolved = {name: request.choices.resolved.get(name, ()) for name in _FOLLOWED}
        link = {name: values for name, values in (resolved | dict(link)).items() if values}
        paper = cls(catalog, link, request, comparison, redactor)
        paper.problems += (*request.choices.problems, *problems_of(comparison))
        paper._add_table("table", {}, table_sheet(comparison, request.descriptions()))
        if by:
            cells, problems = subgroups_of(comparison, by)
            sheet = table_sheet(comparison, request.descriptions(), cells)
            paper._add_table("table_subgroups", {"view": "subgroups"}, sheet)
            paper.problems += problems
        paper._add_figures(table_request, has_subgroups=bool(by))
        return paper

    def add_examples(self, named: Sequence[str], size: int) -> None:
        """Add the figure of queries beside their hits: the named ones, and ``size`` in all."""
        runs = runs_for_examples(self.request, self.comparison, named)
        chart, problems = examples_chart(self.request, runs, named, size)
        address = self._address("queries", {"run": [scored.id for scored in runs], "show": None})
        assert chart.data
        self.figures.append(Exhibit(chart.name, address, chart.caption, chart.data, chart))
        self.problems += problems

    def _add_figures(self, table_request: TableRequest, *, has_subgroups: bool) -> None:
        comparison = self.comparison
        tabs, columns = tabs_of(table_request, comparison), comparison.grid.columns[:_MOST_COLUMNS]
        in_one = ["heatmap", "ranks", "counts", *(["folds"] if shows_all_folds(comparison) else [])]
        by_column = [name for name in ("folds", "roc", "labels", "curves") if name not in in_one]
        by_column += ["subgroups"] if has_subgroups else []
        for name in filter(tabs.__contains__, in_one):
            self._add_tab({"view": name}, "")
        for column in columns:
            best = comparison.rows_in(column)[0]
            for name in filter(tabs.__contains__, by_column):
                row = {"of": best} if name == "subgroups" else {}
                self._add_tab({"view": name, "column": column, **row}, column)
            scored = comparison.grid.cells[best, column][0].scored
            for page in scored.task.pages if scored.lists_samples else ():
                if PAGES[page].is_in_paper(scored):
                    self._add_page(page, best, column)
        is_recomputed = comparison.cells["recomputed"].any()
        if len(comparison.grid.columns) > _MOST_COLUMNS and (is_recomputed or "folds" in tabs):
            cause = f"Only the first {_MOST_COLUMNS} columns get figures of their own"
            self.problems.append(
                note("figures-limited", cause, "For the others, export a part of the folder.")
            )

    def _add_tab(self, changes: Changes, column: str) -> None:
        request = _request(self.catalog, self._changed(changes), "table")
        tab = tabs_of(TableRequest(request), self.comparison)[str(changes["view"])]
        shown = view(tab.blocks)()
        for table in shown.all(Table):
            self._add_table(self._unused_name(table.sheet.name, column), changes, table.sheet)
        self._add_view(shown, self._address("table", changes), column, "")

    def _add_page(self, page: str, row: str, column: str) -> None:
        """Add the figure that a page shows for a column's best model."""
        changes = {
            "tasks": None,
            "show": None,
            **cell_link(self.request, self.comparison, (row, column)),
        }
        if self.link["pool"] == ["no"]:  # The page then opens on all folds, not on the luckiest.
            changes["pool"] = None
        request = opened_on(page, _request(self.catalog, self._changed(changes), page))
        metric, model = request.metric, row if column == ALL else f"{row} on {column}"
        runs = sorted(chain(*request.groups), key=lambda scored: (scored.value(metric), scored.id))
        if len(runs) > 1:  # Seeds, or folds that cannot be combined. The best would flatter.
            median = runs[(len(runs) - (metric.sign > 0)) // 2]
            changes |= {"run": median.id, "pool": "folds" if request.has_combined_folds else "no"}
            request = _request(self.catalog, self._changed(changes), page)
            model += f"; of its {len(runs)} runs, {median.name}, with the median {metric.heading}"
        try:
            request = replace(request, name=row)
            shown = view_function(page, request)(request)
        except InputError as error:
            self.problems.append(replace(error.problem, severity="warning"))
            return
        known = {each.cause for each in self.problems}
        warnings = (each for each in shown.all(Problem) if each.severity != "note")
        self.problems += (each for each in warnings if each.cause not in known)
        context = sentences(f"The model is {model}.", shown.answer, *request.run_set.descriptions())
        self._add_view(shown, self._address(page, changes), column, context)

    def _add_table(self, name: str, changes: Changes, sheet: Sheet) -> None:
        self.tables.append(
            Exhibit(name, self._address("table", changes), sheet.usual_caption, sheet)
        )

    def _add_view(self, shown: View, address: str, column: str, context: str) -> None:
        """Take a view's methods and figures. Only a figure with a caption is meant for a paper."""
        self.methods |= {text.words: None for text in shown.all(Text) if text.role == "method"}
        for chart in shown.all(Chart):
            if chart.caption and chart.data:
                name = self._unused_name(chart.name, column)
                caption = sentences(chart.caption, context)
                self.figures.append(Exhibit(name, address, caption, chart.data, chart))

    def _unused_name(self, name: str, column: str) -> str:
        """Make a name that suits a file, a worksheet and LaTeX, on any system."""
        words = f"{name} {'' if column == ALL else column}"
        stem = "_".join(re.findall("[a-z0-9]+", words.lower()))
        taken = {each.name for each in (*self.tables, *self.figures)}
        endings = ("", *(f"_{number}" for number in range(2, len(taken) + 2)))
        names = (stem[: _LONGEST_NAME - len(ending)] + ending for ending in endings)
        return next(name for name in names if name not in taken)

    def _changed(self, changes: Changes) -> Link:
        return {name: x for name, x in {**self.link, **as_state(changes)}.items() if any(x)}

    def _address(self, page: str, changes: Changes) -> str:
        return f"/{page}?{urlencode(self._changed(changes), doseq=True)}"


def _with_transforms(catalog: Catalog, link: Link) -> Link:
    """Spell out the level, the folds and the positive class, as an address has no options."""
    of_table = {option.url for option in OPTIONS.values() if option.shapes_table}
    usual = {name: x for name, x in catalog.in_effect.in_link().items() if name not in of_table}
    return {**usual, **{name: link[name] for name in _FOLLOWED if any(link.get(name, ()))}}


def _request(catalog: Catalog, link: Link, page: str) -> Request:
    choices = Choices(link)
    return Request.linked(linked_runs(catalog, choices, BlockingExecutor(), page).run_set, choices)
