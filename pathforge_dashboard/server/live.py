"""Keeping a page current while runs are scored, and as they come and go."""

import time
from concurrent.futures import wait

import streamlit as st

from pathforge_dashboard.server import hosting
from pathforge_dashboard.widgets import visit
from pathforge_dashboard.widgets.view import View

_BUSY_SECONDS = 0.4
_IDLE_SECONDS = 3.0
#: While scoring goes on, the page is drawn again this often to show what has come in.
_REDRAW_SECONDS = 5.0


def keep_current(view: View) -> None:
    """Show progress, and draw the page again whenever it would look different."""
    host, jobs, drawn = hosting.current(), visit.current(), time.monotonic()
    awaited = jobs.scoring or jobs.analysing
    is_first_call = True

    @st.fragment(run_every=_BUSY_SECONDS if awaited else _IDLE_SECONDS)
    def watch() -> None:
        nonlocal is_first_call
        host.background.watch()
        pending = len(wait(awaited, 0).not_done)
        if not is_first_call:
            overdue = jobs.scoring and time.monotonic() - drawn > _REDRAW_SECONDS
            if host.workspace.catalog != view.catalog or overdue or (awaited and not pending):
                st.rerun()
        is_first_call = False
        if jobs.scoring:
            done, total = len(view.entries) - pending, len(view.entries)
            st.progress(max(done, 0) / total, f"Recomputed {done:,} of {total:,} runs")
        elif jobs.analysing:
            st.caption(":material/hourglass_top: Computing...")

    watch()
