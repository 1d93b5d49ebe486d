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
    """Draw the blocks as one element, since each element costs the browser time on every rerun."""
    if markup := html_of(_without_repeats(blocks), url.step):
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


def _without_repeats(blocks: Iterable[Printed]) -> Iterator[Printed]:
    for block in blocks:
        if isinstance(block, Problem):
            yield from _new_problems([block])
        elif not isinstance(block, Cautions):
            yield block
        elif problems := list(_new_problems(block.problems)):
            yield Cautions(problems)


def _new_problems(problems: Iterable[Problem]) -> Iterator[Problem]:
    """Skip problems that the page has shown already, and remove the server's own paths."""
    current_visit = visit.current()
    for problem in (each.placed(current_visit.run_set.catalog.location.base) for each in problems):
        if str(problem) not in current_visit.shown_problems:
            current_visit.shown_problems.add(str(problem))
            yield problem
