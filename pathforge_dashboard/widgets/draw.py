"""Drawing a view on a page."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby

import streamlit as st

from pathforge_core.export.markup import Printed
from pathforge_core.model.problem import InputError
from pathforge_core.views.blocks.choices import Pick, Picks
from pathforge_core.views.blocks.gallery import Gallery
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.table_layout import grid_of, in_linked_order
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Details,
    Download,
    Link,
    Photo,
    Row,
    Slot,
    Table,
    Tabs,
    Text,
    TextInput,
    collapse_warnings,
)
from pathforge_core.views.next_requests import likely_next
from pathforge_core.views.page import ViewFunction
from pathforge_core.views.pages import view_function
from pathforge_core.views.shared.request import Request
from pathforge_dashboard.server import hosting
from pathforge_dashboard.widgets import controls, downloads, readings, show, text, url, visit

Slots = Mapping[str, Callable[..., None]]

_SHARED_SLOTS: Slots = {
    "readings": readings.summary,
}


def draw(page: str | ViewFunction, request: Request, **slots: Callable[..., None]) -> None:
    """Compute a view and draw it.

    Parameters
    ----------
    page
        The name of a page, or any function from a request to a view.
    request
        The runs, the metric and the URL's other choices.
    **slots
        Functions that draw the page's own controls, by the names of the view's ``Slot`` blocks.

    Examples
    --------
    >>> draw("calibration", controls.request(), temperature=threshold_controls.temperature_slider)
    """
    with st.spinner("Working..."):
        view = (view_function(page, request) if isinstance(page, str) else page)(request)
    if isinstance(page, str) and request.is_complete:
        _look_ahead(page, request)
    if page not in ("checks", "counts"):  # Those two follow no filter.
        visit.current().scope = request.scope_text()
    _blocks([*view.blocks, Details(visit.current().details)], {**_SHARED_SLOTS, **slots})


def _look_ahead(page: str, request: Request) -> None:
    steps: dict[Hashable, Callable[[], object]] = {}
    for likely in likely_next(page, request):
        given = {**likely.choices.given, "k": [], "metric": []}
        key = page, hash(likely.run_set.runs), str(sorted(given.items())), likely.metric
        steps[key] = partial(_compute, page, likely)
    hosting.current().lookahead.offer(steps)


def _compute(page: str, request: Request) -> None:
    view_function(page, request)(request).all(Text)  # That computes the selected tab too.


def _blocks(blocks: Sequence[Block], slots: Slots) -> None:
    for are_printed, adjacent in groupby(
        _expanded(blocks), lambda block: isinstance(block, Printed)
    ):
        if are_printed:
            text.show(block for block in adjacent if isinstance(block, Printed))
        else:
            for block in adjacent:
                _block(block, slots)


def _expanded(blocks: Sequence[Block]) -> Iterator[Block | Sheet]:
    """Draw the summary sentence at the top, and replace tables and tabs with their contents."""
    current_visit = visit.current()
    for block in collapse_warnings(blocks):
        match block:
            case Text(_, "answer"):
                with current_visit.headline:
                    text.show([block])
            case Table():
                yield from [grid_of(block, current_visit.choices)] if block.rows else []
                yield in_linked_order(block, current_visit.choices)
            case Tabs(switch, _, beside):
                yield Row([switch, *beside]) if beside else switch
                yield from _expanded(block.view(switch.value).blocks)
            case Chart(caption=caption) if caption:
                yield from (block, Text(caption))
            case Text(words, "detail"):
                current_visit.details += filter(None, [words])
            case Text(_, "method" | "reading"):
                pass
            case _:
                yield block


def _block(block: Block | Sheet, slots: Slots) -> None:
    match block:
        case Sheet() if len(block.frame):
            downloads.control(block.name, block)
        case Download(name, sheet):
            downloads.control(name, sheet)
        case Chart():
            show.chart(block)
        case Link():
            show.link(block)
        case Photo(jpeg, caption):
            st.image(jpeg, caption)
        case Pick():
            url.pick(block)
        case Picks():
            url.picks(block)
        case TextInput(title, name, placeholder):
            typed = visit.current().choices.text(name)
            state = url.bound(name, typed)
            st.text_input(title, typed, placeholder=placeholder, width=170, **state)
        case Gallery():
            show.gallery(block)
        case Slot(name, arguments):
            try:
                slots[name](*arguments)
            except InputError as error:
                text.show([error.problem])
        case Row(inner):
            with controls.row():
                _blocks(inner, slots)
        case Columns(columns, widths) if columns:
            for container, column in zip(st.columns(widths or len(columns)), columns, strict=True):
                with container:
                    _blocks(column, slots)
