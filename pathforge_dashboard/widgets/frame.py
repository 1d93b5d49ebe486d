"""What surrounds every page: the sidebar, the styles and the last line of defence."""

import logging
from collections.abc import Mapping

import streamlit as st
from streamlit.navigation.page import Page

from pathforge_core.export.markup import stylesheet
from pathforge_core.model.problem import InputError
from pathforge_core.model.text import count
from pathforge_dashboard.server import hosting, live
from pathforge_dashboard.widgets import browser_parts, reading, sharing, text, url, view, visit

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
    st.set_page_config(
        f"{page.title} · PathForge Dashboard", _ICON, layout="wide", initial_sidebar_state=224
    )
    st.html(f"<style>{stylesheet()}{browser_parts.asset('frame.css')}</style>")
    st.title(page.title, anchor=False)
    visit.begin(st.container(key="notices"))
    workspace = hosting.current().workspace
    catalog = workspace.catalog
    with st.sidebar:
        text.lead(workspace.name)
        synthetic = ", all synthetic" if catalog.synthetic else ""
        text.caption(f"{count(len(catalog.runs), 'run')}{synthetic}")
        # Streamlit's own menu would drop the URL's parameters.
        with st.container(gap="xsmall"):
            for each, icon in pages.items():
                st.page_link(each, icon=icon, query_params=url.carried(), width="stretch")
        shown = view.choose(workspace, catalog)
    with st.container():
        _run_page(page, shown)
    with st.sidebar:
        if shown.entries:
            with st.container(gap="xsmall"):
                sharing.copy_link(shown)
                sharing.report_button(shown)
        live.keep_current(shown)


def _run_page(page: Page, shown: view.View) -> None:
    try:
        if page.url_path == "checks":
            page.run()
        elif shown.entries:
            reading.instead_of_page(shown)
            page.run()
        else:
            for problem in shown.catalog.problems:
                text.problem(problem)
    except view.PageDoneError:
        return
    except InputError as error:
        text.problem(error.problem)
    except Exception:
        _log.exception("The page %s failed", page.title)
        text.message(UNFORESEEN, "error")
