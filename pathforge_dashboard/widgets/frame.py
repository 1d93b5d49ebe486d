"""What surrounds every page: the sidebar, the styles and the handling of errors."""

import logging

import streamlit as st
from streamlit.navigation.page import Page

from pathforge_core.export.markup import stylesheet
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.executors import BackgroundExecutor
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.files.page import groups_of, open_questions
from pathforge_core.views.pages import PAGES
from pathforge_core.views.shared import readings
from pathforge_core.views.shared.linked_runs import linked_runs
from pathforge_core.views.shared.methods import transform_notices
from pathforge_core.workspace.run_set import RunSet
from pathforge_dashboard.server import hosting
from pathforge_dashboard.widgets import (
    components,
    live,
    sharing,
    show,
    sidebar,
    text,
    url,
    visit,
)

UNFORESEEN = "This page ran into a bug, so the rest of it is missing. The server's log has more."

_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<path fill="#0072B2" d="M1 7h4v8H1zM6 1h4v14H6zM11 10h4v5h-4z"/></svg>'
)
_log = logging.getLogger(__name__)


def run(pages: list[Page]) -> None:
    """Draw the page that the URL names.

    None of them may have an icon: it would become the favicon, which is fetched from Google.
    """
    page = st.navigation(pages, position="hidden")
    url.synchronize()
    host = hosting.current()
    catalog, executor = host.workspace.catalog, BackgroundExecutor(host.background)
    choices = Choices(url.params())
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=224)
    st.html(f"<style>{stylesheet()}{components.asset('frame.css')}</style>")
    components.mount("clicks", "clicks", {})  # Early, so that a table works as soon as it shows.
    name, given = page.url_path or "runs", choices.given
    linked = linked_runs(catalog, choices, executor, name)
    run_set = linked.run_set
    _open_on_questions(run_set, is_bare=name == "runs" and not given.keys() - {"token"})
    with st.sidebar:
        sidebar.draw(linked, name)
    st.title(title := PAGES[name].title_for(run_set.task), anchor=False)
    st.set_page_config(f"{title} · PathForge Dashboard")
    notices = st.container(key="notices")
    with st.container():
        visit.begin(visit.Visit(name, choices, executor, run_set, headline=st.container()))
        _run_page(page, run_set)
    with notices:
        text.show([*choices.problems, *(() if name == "counts" else transform_notices(run_set))])
        sidebar.offer_newer_runs(linked.newer_runs)
    with st.sidebar:
        if run_set.runs:
            with st.container(gap="xsmall"):
                sharing.copy_link()
                sharing.report_button(name)
                sharing.export_button()
        live.keep_current(catalog, run_set, executor, given)


def _open_on_questions(run_set: RunSet, *, is_bare: bool) -> None:
    """Take a visitor who arrives at the bare address to any questions. Runs can be opened later."""
    is_arriving = is_bare and not st.session_state.get("has_arrived")
    groups, is_complete = groups_of(run_set) if is_arriving else ([], True)
    has_questions = bool(open_questions(groups))
    st.session_state["has_arrived"] = is_complete or has_questions
    if has_questions:
        st.switch_page("pages/files.py")


def _run_page(page: Page, run_set: RunSet) -> None:
    try:
        has_counts = page.url_path == "counts" and run_set.catalog.series
        if page.url_path in ("checks", "files") or has_counts:
            page.run()
        elif not run_set.runs:
            text.show(problems := run_set.catalog.problems)
            if any(problem.questions for problem in problems):
                show.link(readings.TO_THE_QUESTIONS)
        elif len(questions := readings.questions(run_set.scored_at_usual_k)) == len(run_set.runs):
            text.lead("No run can be scored until a question about its files is answered.")
            text.show(list(dict.fromkeys(questions.values()))[:5])
            show.link(readings.TO_THE_QUESTIONS)
        else:
            page.run()
    except InputError as error:
        text.show([error.problem])
    except Exception:
        _log.exception("The page %s failed", page.title)
        text.message(UNFORESEEN, "error")
