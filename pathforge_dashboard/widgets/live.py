"""Reruns a page when slow jobs finish, runs are added or removed, or a failed read succeeds."""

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
#: While scoring goes on, the page is drawn again this often to show the results so far.
_REDRAW_SECONDS = 5.0


def keep_current(
    catalog: Catalog,
    run_set: RunSet,
    executor: BackgroundExecutor,
    given: Mapping[str, Sequence[str]],
) -> None:
    """Show progress, and draw the page again whenever it would look different.

    ``given`` are the URL's parameters that it was drawn from. The refresh itself does not write
    the URL, as that could overwrite a navigation that is under way.
    """
    host, drawn_at, pending_jobs = (
        hosting.current(),
        time.monotonic(),
        executor.in_bulk or executor.single,
    )
    page, is_first_call = url.page_hash(), True

    @st.fragment(run_every=_BUSY_SECONDS if pending_jobs else _IDLE_SECONDS)
    def watch() -> None:
        nonlocal is_first_call
        host.background.watch()
        # A refresh from a page that the visitor has just left must not lead back to it.
        if not is_first_call and url.page_hash() == page:
            overdue = executor.in_bulk and time.monotonic() - drawn_at > _REDRAW_SECONDS
            has_changed = host.workspace.catalog is not catalog or executor.has_recovered()
            has_ended = pending_jobs and all(job.done() for job in pending_jobs)
            if has_changed or overdue or has_ended or url.newest() != given:
                st.rerun()
        is_first_call = False
        if executor.in_bulk:
            # A run can have several jobs, such as one for its subgroups and one for its metrics.
            pending = (subject for job, subject in executor.in_bulk.items() if not job.done())
            ids = {run.id for run in pending if isinstance(run, Run)}
            done, total = sum(run.id not in ids for run in run_set.runs), len(run_set.runs)
            st.progress(done / total, f"Recomputed {done:,} of {total:,} runs")
        elif executor.single:
            st.caption(":material/hourglass_top: Computing...")

    watch()
