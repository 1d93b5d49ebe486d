"""Drawing a view on a page."""

from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

import streamlit as st

from pathforge_core.export.markup import gallery_html, problems_html
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.views.choices import Pick, Picks
from pathforge_core.views.request import Request
from pathforge_core.views.view import (
    Block,
    Chart,
    Columns,
    Gallery,
    Link,
    Pager,
    Parts,
    Photo,
    Problems,
    Row,
    Search,
    Slot,
    Table,
    Text,
    View,
)
from pathforge_dashboard.widgets import controls, reading, show, text, url, visit

Slots = Mapping[str, Callable[..., None]]

_SHARED_SLOTS: Slots = {"readings": reading.summary, "questions": reading.ask, "form": reading.form}


def draw(answer: Callable[[Request], View], request: Request, **slots: Callable[..., None]) -> None:
    """Ask, and draw. ``slots`` are the page's own controls, by the names that the view uses."""
    with st.spinner("Working..."):
        view = answer(request)
    _blocks(view.blocks, {**_SHARED_SLOTS, **slots})


def _blocks(blocks: Iterable[Block], slots: Slots) -> None:
    for are_problems, alike in groupby(blocks, lambda block: isinstance(block, Problem)):
        if are_problems:
            text.problems(block for block in alike if isinstance(block, Problem))
        else:
            for block in alike:
                _block(block, slots)


def _block(block: Block, slots: Slots) -> None:
    match block:
        case Text(words, "answer"):
            with visit.current().answer:
                text.lead(words)
        case Text(words, "heading"):
            text.heading(words)
        case Text(words, "lead"):
            text.lead(words)
        case Text(words, "caption" | "hint"):
            text.caption(words)
        case Table():
            show.table(block)
        case Chart():
            show.chart(block)
        case Link():
            show.link(block)
        case Gallery():
            text.markup(gallery_html(block))
        case Problems():
            text.markup(problems_html(block))
        case Photo(jpeg, caption):
            st.image(jpeg, caption)
        case Pick():
            url.pick(block)
        case Picks():
            url.picks(block)
        case Search(title, name, placeholder):
            state = url.bound(name, visit.current().choices.text(name))
            st.text_input(title, placeholder=placeholder, width=170, **state)
        case Pager(page, pages) if pages > 1:
            st.pagination(pages, **url.bound("page", page, lambda new: {"page": str(new)}))
        case Slot(name, arguments):
            try:
                slots[name](*arguments)
            except InputError as error:
                text.problems([error.problem])
        case Row(inner):
            with controls.row():
                _blocks(inner, slots)
        case Columns(columns, widths) if columns:
            for place, column in zip(st.columns(widths or len(columns)), columns, strict=True):
                with place:
                    _blocks(column, slots)
        case Parts(switch, _, beside):
            _block(Row([switch, *beside]) if beside else switch, slots)
            _blocks(block.view(switch.value).blocks, slots)
