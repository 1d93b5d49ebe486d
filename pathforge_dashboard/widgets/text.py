"""Sentences that may hold users' text.

Streamlit reads most text as Markdown, so a label such as ``![x](http://...)`` would make the
browser fetch a picture. These functions write escaped HTML instead. Give Streamlit's own labels,
captions and alerts fixed text only.
"""

import html
from collections.abc import Iterable

import streamlit as st

from pathforge_core.model.problem import Problem, Severity
from pathforge_dashboard.widgets import visit


def lead(sentence: str) -> None:
    _paragraph("pf-lead", sentence)


def heading(words: str) -> None:
    _paragraph("pf-heading", words)


def caption(sentence: str) -> None:
    _paragraph("pf-caption", sentence)


def message(sentence: str, severity: Severity = "note") -> None:
    _paragraph(f"pf-message pf-{severity}", sentence)


def warning(sentence: str) -> None:
    message(sentence, "warning")


def problems(found: Iterable[Problem]) -> None:
    """Show those that the page has not shown already, with no path of the server."""
    shown, paragraphs = visit.current(), []
    for problem in found:
        if (words := str(problem.placed(shown.lineup.catalog.location.base))) not in shown.said:
            shown.said.add(words)
            paragraphs.append(
                f'<p class="pf-message pf-{problem.severity}">{html.escape(words)}</p>'
            )
    markup("".join(paragraphs))


def markup(escaped: str) -> None:
    """Show HTML from the core's templates, if there is any."""
    if escaped.strip():
        st.html(escaped)


def _paragraph(style: str, sentence: str) -> None:
    if sentence:
        st.html(f'<p class="{style}">{html.escape(sentence)}</p>')
