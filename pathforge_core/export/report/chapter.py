"""Which views of one task's runs a report holds, and the controls that lead between them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.members import splitting_columns
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError
from pathforge_core.model.settings import COHORT
from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import LOCAL, Changes, Choices, as_state
from pathforge_core.views.counts.page import counts
from pathforge_core.views.pages import PAGES, menu_of, opened_on, view_function
from pathforge_core.views.shared.methods import repeats_notice
from pathforge_core.views.shared.request import MOST_SELECTED, Request
from pathforge_core.views.table.page import cell_link
from pathforge_core.views.table.request import TableRequest

#: The parameters that choose among a report's views, with the values that one view has.
State = Mapping[str, Sequence[str]]

#: The parameters that the gallery follows by itself, in the browser.
OF_THE_GALLERY = ("outcome", "label", "predicted", "query", "sort", "size", "zoom", "hit", "page")
#: Unless runs are selected, this many of the best are included.
USUAL_RUNS = 5
#: How many of the table's cells lead to their folds, and how many of those to every page.
_MOST_CELLS, _MOST_MODELS = 100, 15
_MOST_METRICS = 6


class Selection(NamedTuple):
    """What a page is shown for: a run, a pair of runs, or the folds of a table's cell."""

    title: str
    state: State


@dataclass(frozen=True, eq=False)
class Chapter:
    """The part of a report that is about one request's runs.

    The parameters that belong to one page (``LOCAL``) apply only to the page ``on_screen``.
    """

    request: Request
    on_screen: str = ""
    hides_ids: bool = False

    @cached_property
    def title(self) -> str:
        experiments = self.request.run_set.experiments()
        return ": ".join(filter(None, (self.request.task.title, *experiments)))

    @cached_property
    def state(self) -> State:
        """What all its views have, unless their selection says otherwise."""
        slices = list(map(":".join, self.request.run_set.scope.slices))
        return {**self.identity, "where": self.request.choices.texts("where"), "slice": slices}

    @cached_property
    def identity(self) -> State:
        """The parameters that tell it from other chapters."""
        experiments = self.request.run_set.experiments()
        return {"task": [self.request.task.name], "experiment": list(filter(None, experiments))}

    @cached_property
    def pages(self) -> list[str]:
        """Files shows the files' own rows. Details is of interest where there is little else."""
        offered = {page.path for pages in menu_of(self.request.run_set).values() for page in pages}
        offered -= {"details"} if self.request.task.has_samples else set()
        left_out = {"files", *(["runs"] if self._is_season else [])}
        return [path for path in PAGES if path in {*offered, self.on_screen} - left_out]

    @property
    def first_page(self) -> str:
        usual = "counts" if self._is_season else "table" if self._compares_methods else "runs"
        return next(page for page in (self.on_screen, usual, *self.pages) if page in self.pages)

    @property
    def included(self) -> str:
        """Say in words which runs or models the pages about single runs can show."""
        if self._compares_methods:
            return f"{count(len(self._cells[:_MOST_MODELS]), 'cell')} from the table's best rows"
        runs = count(len(self.runs), "run")
        return f"the {runs} that you selected" if self.request.ticked else f"the best {runs}"

    def metrics(self, page: str) -> list[Metric]:
        """Return the request's metric and, on a page that is about a metric, the usual others."""
        request = self.request
        others = request.usual_others if PAGES[page].follows_metric else []
        if page == "labels":  # It would show these by another metric.
            others = [each for each in others if not each.by_label]
        return [request.metric, *others][:_MOST_METRICS]

    def selections(self, page: str) -> list[Selection]:
        """Return what a page can be shown for, beginning with what it opens on."""
        if page == "runs":
            return [Selection("All", {}), *self._cells[:_MOST_CELLS]]
        if PAGES[page].is_about_all_runs:
            return [Selection("", {})]
        if page == "compare":
            usual = list(self._pairs())
            if usual and not any(map(self.request.choices.texts, ("run", "row", "view"))):
                return usual
        elif self._compares_methods:
            usual = self._cells[:_MOST_MODELS]
        else:
            usual = [Selection(name, {"run": [id]}) for id, name in self.runs.items()]
        if page == self.on_screen or (page == "compare" and len(self.request.ticked) > 1):
            shown = self._as_selected(page)
            return [
                shown,
                *(each for each in usual if each.state != shown.state and page != "slide"),
            ]
        return usual or [Selection("", {})]

    def request_for(self, page: str, state: State, metric: Metric | None = None) -> Request:
        """Return the request that the dashboard would make for a page, after these changes."""
        request = self.request
        left_out = {*(() if page == self.on_screen else LOCAL), "view", "mode"}
        left_out |= {"query", "sample", "zoom"} if self.hides_ids else set()
        left_out |= set(OF_THE_GALLERY) if page == "queries" else set()
        given = {name: x for name, x in request.choices.given.items() if name not in left_out}
        # Overrides of thresholds belong to the run that was first on the screen.
        given = {"set_for": list(self.runs)[:1] if "set" in given else [], **given, **state}
        scope = request.run_set.scope
        if slices := tuple(each.partition(":")[::2] for each in state.get("slice", ())):
            scope = scope._replace(slices=slices)
        is_same = scope == request.run_set.scope
        request = replace(
            request,
            run_set=request.run_set if is_same else replace(request.run_set, scope=scope),
            metric=metric or request.metric,
            choices=Choices(given),
            usual_count=2 if page == "compare" else 1,
            most_selected=1 if page in ("confusion", "details") else MOST_SELECTED,
            has_pictures=not self.hides_ids,
            needs_predicted_labels=page == "confusion",
        )
        return opened_on(page, request)

    def without_own(self, changes: Changes) -> Changes:
        """Drop the changes that only name this chapter."""
        own = {name: next(iter(values), "") for name, values in self.identity.items()}
        return {name: value for name, value in changes.items() if own.get(name, ...) != value}

    @cached_property
    def runs(self) -> dict[str, str]:
        """The names of the included runs, by their ids: the selected ones, or else the best."""
        choices = Choices(self.request.choices.given)
        request = replace(self.request, usual_count=USUAL_RUNS, choices=choices)
        names = request.run_set.names
        with suppress(InputError):
            return {scored.id: names[scored.id] for scored in request.readable}
        return {}

    @cached_property
    def _is_season(self) -> bool:
        return view_function("runs", self.request) is counts

    @cached_property
    def _compares_methods(self) -> bool:
        """Unless runs are ticked, the best few of many folds would only be the luckiest."""
        has_repeats = repeats_notice(self.request.filtered_runs)
        return bool(has_repeats and not self.request.ticked and self._cells)

    @cached_property
    def _table(self) -> Comparison | None:
        """The table, if its cells or columns hold more than the ranking's rows do."""
        runs = self.request.filtered_runs
        has_cohorts = len({scored.run.settings.get(COHORT) for scored in runs}) > 1
        if repeats_notice(runs) or has_cohorts or any(map(splitting_columns, runs)):
            with suppress(InputError):  # The Table page says why there is none.
                return TableRequest(self.request).table()
        return None

    @cached_property
    def _cells(self) -> list[Selection]:
        """The table's cells of this task, those of the best rows first."""
        if not (table := self._table):
            return []
        places = ((row, column) for row in table.grid.rows for column in table.grid.columns)
        return [
            Selection(
                row if column == ALL else f"{row} on {column}",
                as_state(self.without_own(cell_link(self.request, table, (row, column)))),
            )
            for row, column in places
            if (members := table.grid.cells.get((row, column)))
            and members[0].scored.task is self.request.task
        ]

    def _pairs(self) -> Iterator[Selection]:
        """Set each included run, or each of the table's best rows, against the baseline."""
        if self._table and self._compares_methods:
            grid = self._table.grid
            names = {grid.of_row(row)[0].scored.id: row for row in grid.rows[:USUAL_RUNS]}
            parameter, baseline = "row", next(iter(names))
        else:
            names, parameter = self.runs, "run"
            linked = self.request.choices.text("baseline")
            baseline = linked if linked in names else next(iter(names), "")
        for id, name in names.items():
            if id != baseline:
                pair = {"run": [], "row": [], "baseline": [], parameter: [baseline, id]}
                yield Selection(f"{name} against {names[baseline]}", pair)

    def _as_selected(self, page: str) -> Selection:
        """Return what the dashboard shows on a page for the request's own parameters."""
        request, given = self.request_for(page, {}), self.request.choices
        if page == "compare" and PAGES[page].alternative(request):
            return Selection(
                "The ticked rows", {"run": [], "row": given.texts("row"), "baseline": []}
            )
        ids = [scored.id for scored in request.selected]
        title = " and ".join(request.selection.options[id] for id in ids)
        brief_title = title if len(ids) < 3 else f"All {len(ids)} selected runs"
        if page == "compare":
            baseline = [id for id in given.texts("baseline") if id not in ids[:1]]
            return Selection(brief_title, {"run": ids, "row": [], "baseline": baseline})
        if self._compares_methods or not set(ids) <= self.runs.keys():
            return Selection(title, {"run": given.texts("run")})
        return Selection(brief_title, {"run": ids})
