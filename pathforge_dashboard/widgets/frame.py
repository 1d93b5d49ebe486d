"""What surrounds every page: the sidebar, the styles and the handling of errors."""

import logging
from collections.abc import Mapping

import streamlit as st
from streamlit.navigation.page import Page

from pathforge_core.export.markup import stylesheet
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.executors import BackgroundExecutor
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.menu import page_title
from pathforge_core.views.shared import column_mappings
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


def run(pages: Mapping[Page, str]) -> None:
    """Draw the page that the URL names. ``pages`` gives each its icon.

    An icon on the ``Page`` itself would become the favicon, which the browser fetches from Google.
    """
    page = st.navigation(list(pages), position="hidden")
    url.synchronize()
    show.go_where_clicked()
    host = hosting.current()
    catalog, executor = host.workspace.catalog, BackgroundExecutor(host.background)
    sidebar.follow_split_files(catalog.runs)
    choices = Choices(url.params())
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=224)
    st.html(f"<style>{stylesheet()}{components.asset('frame.css')}</style>")
    components.mount("clicks", "clicks", {})  # Early, so that a table works as soon as it shows.
    name, given = page.url_path or "runs", choices.given
    linked = linked_runs(catalog, choices, executor, name)
    run_set = linked.run_set
    with st.sidebar:
        sidebar.draw(linked, pages, name)
    st.set_page_config(f"{page_title(name, run_set.task)} · PathForge Dashboard")
    st.title(page_title(name, run_set.task), anchor=False)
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


def _run_page(page: Page, run_set: RunSet) -> None:
    try:
        if page.url_path == "checks" or (page.url_path == "counts" and run_set.catalog.series):
            page.run()
        elif not run_set.runs:
            text.show(run_set.catalog.problems)
        elif len(questions := column_mappings.questions(run_set.glance)) == len(run_set.runs):
            text.lead("Choose which columns hold the true values and the predictions.")
            text.show(list(dict.fromkeys(questions.values()))[:5])
        else:
            page.run()
    except InputError as error:
        text.show([error.problem])
    except Exception:
        _log.exception("The page %s failed", page.title)
        text.message(UNFORESEEN, "error")
