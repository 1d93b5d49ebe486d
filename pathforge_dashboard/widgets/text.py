"""Sentences and tables, which may hold users' text.

Streamlit reads most text as Markdown, so a label such as ``![x](http://...)`` would make the
browser fetch a picture. These functions write HTML from the core's templates instead. Give
Streamlit's own labels, captions and alerts fixed text only.
"""

from collections.abc import Iterable, Iterator

import streamlit as st

from pathforge_core.export.markup import Printed, html_of
from pathforge_core.model.problem import Problem, Severity
from pathforge_core.views.blocks.choices import Changes
from pathforge_core.views.blocks.view import Cautions, Text, caution
from pathforge_dashboard.widgets import url, visit


def show(blocks: Iterable[Printed]) -> None:
    """Draw them as one element, since each costs the browser time on every change."""
    if markup := html_of(_unsaid(blocks), url.step):
        st.html(markup)


def lead(sentence: str) -> None:
    show([Text(sentence, "lead")])


def caption(sentence: str) -> None:
    show([Text(sentence)])


def message(sentence: str, severity: Severity = "note") -> None:
    if sentence:
        st.html(html_of([caution(sentence, severity)]))


def message_with_button(sentence: str, label: str, changes: Changes) -> None:
    """Show a note, and beside it a button that makes ``changes`` to the URL."""
    with st.container(horizontal=True, vertical_alignment="center"):
        message(sentence)
        st.button(label, on_click=url.update, args=[changes])


def warning(sentence: str) -> None:
    message(sentence, "warning")


def _unsaid(blocks: Iterable[Printed]) -> Iterator[Printed]:
    for block in blocks:
        if isinstance(block, Problem):
            yield from _new([block])
        elif not isinstance(block, Cautions):
            yield block
        elif problems := list(_new(block.problems)):
            yield Cautions(problems)


def _new(problems: Iterable[Problem]) -> Iterator[Problem]:
    """Leave out those that the page has shown already, and any path of the server."""
    shown = visit.current()
    for problem in (each.placed(shown.run_set.catalog.location.base) for each in problems):
        if str(problem) not in shown.said:
            shown.said.add(str(problem))
            yield problem
