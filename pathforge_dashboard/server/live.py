"""Keeping a page current while runs are scored, and as they come, go and recover."""

import time
from collections.abc import Callable

import streamlit as st

from pathforge_core.runtime.asking import Hurried
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.lineup import Lineup
from pathforge_dashboard.server import hosting

_BUSY_SECONDS = 0.4
_IDLE_SECONDS = 3.0
#: While scoring goes on, the page is drawn again this often to show what has come in.
_REDRAW_SECONDS = 5.0


def keep_current(
    catalog: Catalog, lineup: Lineup, asked: Hurried, is_outdated: Callable[[], bool]
) -> None:
    """Show progress, and draw the page again whenever it would look different.

    A refresh that left the browser just after a control was changed still has the old URL, which
    ``is_outdated`` tells. To draw the page from that would undo the change.
    """
    host, drawn, awaited = hosting.current(), time.monotonic(), asked.in_bulk or asked.single
    is_first_call = True

    @st.fragment(run_every=_BUSY_SECONDS if awaited else _IDLE_SECONDS)
    def watch() -> None:
        nonlocal is_first_call
        host.background.watch()
        pending = len({subject for job, subject in awaited.items() if not job.done()})
        if not is_first_call:
            overdue = asked.in_bulk and time.monotonic() - drawn > _REDRAW_SECONDS
            has_changed = host.workspace.catalog is not catalog or asked.has_recovered()
            if (has_changed or overdue or (awaited and not pending)) and not is_outdated():
                st.rerun()
        is_first_call = False
        if asked.in_bulk:
            done, total = len(lineup.runs) - pending, len(lineup.runs)
            st.progress(done / total, f"Recomputed {done:,} of {total:,} runs")
        elif asked.single:
            st.caption(":material/hourglass_top: Computing...")

    watch()
