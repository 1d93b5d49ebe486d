"""What surrounds every page: the sidebar, the styles and the last line of defence."""

import logging
from collections.abc import Mapping

import streamlit as st
from streamlit.navigation.page import Page

from pathforge_core.export.markup import stylesheet
from pathforge_core.model.problem import InputError
from pathforge_core.model.task import Task
from pathforge_core.model.text import count, plural
from pathforge_core.runtime.asking import Hurried
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import Text
from pathforge_core.views.menu import needless_pages
from pathforge_core.views.shared import column_mappings as readings
from pathforge_core.workspace.run_set import RunSet
from pathforge_dashboard.server import hosting
from pathforge_dashboard.server.batching import in_one_batch
from pathforge_dashboard.widgets import (
    browser_parts,
    live,
    reading,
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
    with in_one_batch():
        _draw(page, pages)


def _draw(page: Page, pages: Mapping[Page, str]) -> None:
    host = hosting.current()
    catalog, asker = host.workspace.catalog, Hurried(host.background)
    sidebar.follow_split_files(catalog.runs)
    choices = Choices(url.params())
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=224)
    st.html(f"<style>{stylesheet()}{browser_parts.asset('frame.css')}</style>")
    with st.sidebar:
        size = count(len(catalog.runs), "run") + ", all synthetic" * catalog.is_synthetic
        text.show([Text(catalog.name, "lead"), Text(size)])
        menu = st.container(gap="xsmall")
        run_set = sidebar.choose(sidebar.as_linked(catalog, choices), choices, asker)
    # Streamlit's own menu would drop the URL's parameters.
    needless, carried = needless_pages(run_set.glance), url.carried()
    needless |= set() if catalog.series else {"counts"}
    for each, icon in pages.items():
        if each.url_path not in needless:
            label = _title(each, run_set.task)
            menu.page_link(each, label=label, icon=icon, query_params=carried, width="stretch")
    st.set_page_config(f"{_title(page, run_set.task)} · PathForge Dashboard")
    st.title(_title(page, run_set.task), anchor=False)
    notices = st.container(key="notices")
    with st.container():
        visit.begin(visit.Visit(choices, asker, run_set, answer=st.container()))
        _run_page(page, run_set)
    with notices:
        text.show(choices.problems)
        sidebar.offer_newer_runs(run_set)
    browser_parts.mount("clicks", "clicks", {})
    with st.sidebar:
        if run_set.runs:
            with st.container(gap="xsmall"):
                sharing.copy_link()
                sharing.report_button(page.url_path or "runs")
        live.keep_current(catalog, run_set, asker, choices.given)


def _title(page: Page, task: Task) -> str:
    """Name a page in the task's own words. Its path is the same for every task."""
    noun = {"labels": task.label, "queries": task.sample}.get(page.url_path)
    return plural(noun).title() if noun else page.title


def _run_page(page: Page, run_set: RunSet) -> None:
    try:
        if page.url_path == "checks" or (page.url_path == "counts" and run_set.catalog.series):
            page.run()
        elif not run_set.runs:
            text.show(run_set.catalog.problems)
        elif len(questions := readings.questions(run_set.glance)) == len(run_set.runs):
            text.lead("Say how to read the predictions, and the figures follow.")
            reading.ask(questions)
        else:
            page.run()
    except InputError as error:
        text.show([error.problem])
    except Exception:
        _log.exception("The page %s failed", page.title)
        text.message(UNFORESEEN, "error")
