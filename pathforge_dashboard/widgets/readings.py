"""The summary of how prediction files were read."""

from collections.abc import Sequence

import streamlit as st

from pathforge_core.model.text import count
from pathforge_core.views.blocks.view import Link
from pathforge_core.views.shared import readings
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_dashboard.widgets import show, text

_MAX_LISTED = 8


def summary(scored_runs: Sequence[ScoredRun]) -> None:
    """Show a popover that says how each of these runs was read."""
    title = f"How {'it was' if len(scored_runs) == 1 else 'they were'} read"
    menu = st.popover(
        title, type="tertiary", icon=":material/table:", key="read", on_change="rerun"
    )
    if not menu.open:
        return
    with menu, st.container(gap="xsmall"):
        for scored in scored_runs[:_MAX_LISTED]:
            text.lead(scored.name)
            text.caption("\n".join(readings.read_as(scored.summary.resolved_columns)))
        if len(scored_runs) > _MAX_LISTED:
            text.caption(f"Details has the other {count(len(scored_runs) - _MAX_LISTED, 'run')}.")
        show.link(Link("files", {}, "Change how the files are read"))
