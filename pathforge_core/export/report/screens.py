"""Computing a chapter's views: one for each selection, metric and tab that the report holds."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pathforge_core.export.report.chapter import Chapter, Selection, State
from pathforge_core.model.metric import Metric
from pathforge_core.views.blocks.choices import Choices, Pick, as_state
from pathforge_core.views.blocks.view import Tabs, Text, View
from pathforge_core.views.pages import PAGES, view_function
from pathforge_core.views.shared.modes import mode_picks

LEFT_OUT = "The view that was on the screen is left out, as it can show ids."


class Control(NamedTuple):
    title: str
    #: Each option's title and changes, and whether it is the chosen one.
    options: Sequence[tuple[str, State, bool]]
    is_tabs: bool = False


class Screen(NamedTuple):
    """One view of a page, with the parameters that lead to it."""

    page: str
    state: State
    view: View
    choices: Choices
    controls: Sequence[Control] = ()
    #: The tabs that the report holds.
    tabs: Sequence[str] = ()


def jobs_of(chapter: Chapter) -> Iterator[Callable[[], list[Screen]]]:
    """Divide the work into steps, so that its progress can be shown. A page opens on its first."""
    for page in chapter.pages:
        if chapter.hides_ids and _may_show_ids(chapter, page):
            screen = Screen(page, chapter.state, View([Text(LEFT_OUT, "answer")]), Choices())
            yield [screen].copy
            continue
        selections = chapter.selections(page)
        for selection in selections:
            # A table has too many cells to rank the folds of each by every metric.
            is_cell = page == "runs" and selection is not selections[0]
            metrics = chapter.metrics(page)[: 1 if is_cell else None]
            for metric in metrics:
                yield _Job(chapter, page, selections, selection, metrics, metric).screens


class _Job(NamedTuple):
    chapter: Chapter
    page: str
    selections: Sequence[Selection]
    selection: Selection
    metrics: Sequence[Metric]
    metric: Metric

    def screens(self) -> list[Screen]:
        """Compute each of the page's modes, with the tabs that a report holds."""
        linked = {"mode": self._linked("mode"), "view": self._linked("view")}
        request = self.chapter.request_for(self.page, {**self.selection.state, **linked})
        if not (picks := mode_picks(self.page, request)):
            return self._in_mode({}, linked["view"], [])
        (pick,), screens = picks, []
        for mode in dict.fromkeys([pick.value, *pick.options]):
            options = [
                (title, {"mode": [x], "view": []}, x == mode) for x, title in pick.options.items()
            ]
            tab = linked["view"] if mode == pick.value else []
            screens += self._in_mode({"mode": [mode]}, tab, [Control("", options, is_tabs=True)])
        return screens

    def _in_mode(self, mode: State, linked: Sequence[str], more: list[Control]) -> list[Screen]:
        chapter, page = self.chapter, self.page
        state = {**chapter.state, **self.selection.state, **mode}
        state |= {"metric": [self.metric.name]} if PAGES[page].follows_metric else {}

        def computed(tab: Sequence[str]) -> tuple[View, Choices]:
            request = chapter.request_for(page, {**state, "view": tab}, self.metric)
            return view_function(page, request)(request), Choices(request.choices.given)

        is_hidden = chapter.hides_ids and not {*linked} <= {*PAGES[page].tabs_without_ids}
        view, choices = computed([] if is_hidden else linked)
        view.blocks.extend([Text(LEFT_OUT)] if is_hidden else [])
        shown, *others = tabs = self._tabs(view)
        controls = [*self._controls(), *more]
        views = {shown: (view, choices)} | {tab: computed([tab]) for tab in others}
        return [
            Screen(page, state | as_state({"view": tab}), *each, controls, tabs)
            for tab, each in views.items()
        ]

    def _tabs(self, view: View) -> list[str]:
        """Name a view's own tab, then the others to compute. A blank stands for no tabs."""
        if not (found := [block for block in view.blocks if isinstance(block, Tabs)]):
            picks = (pick for pick in view.all(Pick) if pick.parameter == "view")
            return next(([*dict.fromkeys([x.value, next(iter(x.options))])] for x in picks), [""])
        switch, tabs, _ = found[0]
        is_main = self.metric is self.metrics[0] and (
            self.page != "runs" or self.selection is self.selections[0]
        )
        others = [
            name for at, name in enumerate(tabs) if is_main and (tabs[name].is_reported or not at)
        ]
        if self.chapter.hides_ids:
            others = [name for name in others if name in PAGES[self.page].tabs_without_ids]
        return list(dict.fromkeys([switch.value, *others]))

    def _linked(self, name: str) -> list[str]:
        is_on_screen = self.page == self.chapter.on_screen
        return self.chapter.request.choices.texts(name) if is_on_screen else []

    def _controls(self) -> list[Control]:
        metrics = [(x.heading, {"metric": [x.name]}, x is self.metric) for x in self.metrics]
        selections = [(x.title, x.state, x is self.selection) for x in self.selections]
        title = {"runs": "Runs", "compare": "Comparison"}.get(self.page, "Run")
        controls = Control("Metric", metrics), Control(title, selections)
        return [control for control in controls if len(control.options) > 1]


def _may_show_ids(chapter: Chapter, page: str) -> bool:
    """Details lists files, and Counts has ids that another task's redactor lacks."""
    run_set = chapter.request.run_set
    if page == "details":
        return run_set.task.has_samples
    has_season = any(map(run_set.catalog.is_season, run_set.runs))
    return page == "slide" or (page == "counts" and not has_season)
