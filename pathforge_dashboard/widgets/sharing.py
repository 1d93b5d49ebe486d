"""The sidebar's ways to share a view: a link that pins it, a report, and the paper's files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pathforge_core.export.paper.contents import Paper
from pathforge_core.export.paper.files import paper_files, zipped
from pathforge_core.export.report.document import contents_of, write_report
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.executors import BlockingExecutor
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import sentences
from pathforge_core.views.shared.request import Request
from pathforge_dashboard.server import hosting
from pathforge_dashboard.widgets import components, sidebar, text, url, visit

_LONGEST_THROUGH_NGINX = 8000


def copy_link() -> None:
    """Show the button. Call this last, once every choice has recorded its resolved value."""
    current_visit, access = visit.current(), hosting.current().access
    among = sidebar.pinned_runs(current_visit.run_set)
    extra = {"among": among, "token": access.token}
    query = urlencode(url.with_defaults({**current_visit.choices.resolved, **extra}), doseq=True)
    note = sentences(
        access.token and "It holds the token: anyone who has it can see everything here.",
        not among and "There are too many runs to list in it, so later ones will show too.",
        len(query) > _LONGEST_THROUGH_NGINX and "It is longer than some proxies accept.",
    )
    data = {
        "query": query,
        "publicName": "" if access.public_origin else access.public_name,
        "note": note,
    }
    components.mount("copy_link", "copy_link", data)


def report_button(page: str) -> None:
    menu = st.popover(
        "Report", icon=":material/article:", width="stretch", key="report", on_change="rerun"
    )
    if not menu.open:
        return
    now = visit.current()
    request = Request.linked(
        replace(now.run_set, executor=BlockingExecutor()), Choices(now.choices.given)
    )
    with menu:
        text.caption(contents_of(request, page))
        pseudonyms = st.checkbox("Replace ids by pseudonyms, and leave out the pictures")
        if not st.button("Write the report", width="stretch"):
            return
        progress = partial(_with_progress, st.progress(0.0, "Writing the report..."))
        try:
            report = write_report(
                [request], on_screen=page, pseudonyms=pseudonyms, progress=progress
            )
        except InputError as error:
            text.show([error.problem])
            return
        text.caption(report.remark)
        label = f"Download report.html ({len(report.html) / 1e6:.1f} MB)"
        st.download_button(
            label, report.html, "report.html", "text/html", on_click="ignore", width="stretch"
        )


def _with_progress(bar: DeltaGenerator, items: Iterator[Any], length: int) -> Iterator[Any]:
    for done, item in enumerate(items):
        if done % (length // 50 + 1) == 0:
            bar.progress(done / length, "Writing the report...")
        yield item
    bar.empty()


def export_button() -> None:
    """Offer the paper's files as an archive, which is made only on request."""
    menu = st.popover(
        "Paper files", icon=":material/folder_zip:", width="stretch", key="paper", on_change="rerun"
    )
    if not menu.open:
        return
    with menu:
        text.caption(
            "The table with the current settings as Word, LaTeX and Excel, and its figures, source "
            "data, methods and provenance. It holds no ids."
        )
        if not st.button("Make the archive", width="stretch"):
            return
        try:
            with st.spinner("Writing tables and drawing figures..."):
                paper = Paper.of(hosting.current().workspace.catalog, _shown_link())
                known = len(paper.problems)
                archive = zipped(paper_files(paper))
        except InputError as error:
            text.show([error.problem])
            return
        text.show(paper.problems[known:])
        st.download_button(
            "Download paper.zip", archive, "paper.zip", on_click="ignore", width="stretch"
        )


def _shown_link() -> dict[str, Sequence[str]]:
    """Return the URL's parameters, and on the Table page also the defaults that it shows."""
    now = visit.current()
    return {**now.choices.given, **(now.choices.resolved if now.page == "table" else {})}
