"""Sentences that may hold users' text.

Streamlit reads most text as Markdown, so a label such as ``![x](http://...)`` would make the
browser fetch a picture. These functions write escaped HTML instead. Give Streamlit's own labels,
captions and alerts fixed text only.
"""

import html
from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from pathforge_core.model.problem import Problem, Severity
from pathforge_dashboard.widgets import visit


def lead(sentence: str) -> None:
    """Show the answer to the page's question."""
    _paragraph("pf-lead", sentence)


def caption(sentence: str) -> None:
    _paragraph("pf-caption", sentence)


def lines(sentences: Sequence[str]) -> None:
    """Show a caption with each sentence on a line of its own."""
    if sentences:
        st.html(f'<p class="pf-caption">{"<br>".join(map(html.escape, sentences))}</p>')


def message(sentence: str, severity: Severity = "note") -> None:
    _paragraph(f"pf-message pf-{severity}", sentence)


def warning(sentence: str) -> None:
    message(sentence, "warning")


def problem(found: Problem, run_name: str = "") -> None:
    """Show a problem, unless the page has shown it already. A run's name replaces its path."""
    shown = visit.current().problems
    if str(found) not in shown:
        shown.add(str(found))
        message(str(replace(found, file=run_name or found.file)), found.severity)


def markup(escaped: str) -> None:
    """Show HTML from the core's templates, if there is any."""
    if escaped.strip():
        st.html(escaped)


def _paragraph(style: str, sentence: str) -> None:
    if sentence:
        st.html(f'<p class="{style}">{html.escape(sentence)}</p>')
