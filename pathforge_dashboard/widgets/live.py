"""Keeping a page current while runs are scored, and as they come, go and recover."""

import time
from collections.abc import Mapping, Sequence

import streamlit as st

from pathforge_core.model.run import Run
from pathforge_core.runtime.executors import BackgroundExecutor
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.run_set import RunSet
from pathforge_dashboard.server import hosting
from pathforge_dashboard.widgets import url

_BUSY_SECONDS = 0.4
_IDLE_SECONDS = 3.0
#: While scoring goes on, the page is drawn again this often to show what has come in.
_REDRAW_SECONDS = 5.0


def keep_current(
    catalog: Catalog, run_set: RunSet, asked: BackgroundExecutor, given: Mapping[str, Sequence[str]]
) -> None:
    """Show progress, and draw the page again whenever it would look different.

    ``given`` are the URL's parameters that it was drawn from. The refresh itself does not write
    the URL, as that could overwrite a navigation that is under way.
    """
    host, drawn, awaited = hosting.current(), time.monotonic(), asked.in_bulk or asked.single
    page, is_first_call = url.page_hash(), True

    @st.fragment(run_every=_BUSY_SECONDS if awaited else _IDLE_SECONDS)
    def watch() -> None:
        nonlocal is_first_call
        host.background.watch()
        # A refresh from a page that the visitor has just left must not lead back to it.
        if not is_first_call and url.page_hash() == page:
            overdue = asked.in_bulk and time.monotonic() - drawn > _REDRAW_SECONDS
            has_changed = host.workspace.catalog is not catalog or asked.has_recovered()
            has_ended = awaited and all(job.done() for job in awaited)
            if has_changed or overdue or has_ended or url.newest() != given:
                st.rerun()
        is_first_call = False
        if asked.in_bulk:
            # A run can have several jobs, as its folds have when they are pooled under its id.
            pending = (subject for job, subject in asked.in_bulk.items() if not job.done())
            ids = {run.id for run in pending if isinstance(run, Run)}
            done, total = sum(run.id not in ids for run in run_set.runs), len(run_set.runs)
            st.progress(done / total, f"Recomputed {done:,} of {total:,} runs")
        elif asked.single:
            st.caption(":material/hourglass_top: Computing...")

    watch()
