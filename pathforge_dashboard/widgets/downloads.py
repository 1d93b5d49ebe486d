"""The one download control, under every table and figure."""

import re
from collections.abc import Callable
from functools import partial

import streamlit as st

from pathforge_core.export.tables import FORMATS
from pathforge_core.model.problem import InputError
from pathforge_core.model.scope import spelled
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_dashboard.widgets import browser_parts, text, visit


def control(
    name: str, sheet: Sheet | Callable[[], Sheet] | None = None, figure_key: str = ""
) -> None:
    """Offer a sheet in every format, and the figure that has this key as a picture."""
    kind = "figure" if figure_key else "table"
    with st.container(key=f"under_{kind}_{name}", horizontal_alignment="right"):
        # Files are made only once the control is opened.
        menu = st.popover(
            "Download",
            type="tertiary",
            icon=":material/download:",
            key=f"save_{kind}_{name}",
            on_change="rerun",
        )
    if not menu.open:
        return
    scope = visit.current().run_set.scope
    stem = "_".join(re.findall(r"\w+", f"{name} {scope.label_column} {spelled(scope.slices)}"))
    with menu, st.container(gap="xsmall"):
        if figure_key:
            browser_parts.mount("save_figure", f"picture_{name}", {"key": figure_key, "name": stem})
        if not sheet:
            return
        sheet = sheet() if callable(sheet) else sheet
        with st.container(horizontal=True, gap="xsmall"):
            for form in FORMATS.values():
                try:
                    form.check(sheet)
                except InputError as error:
                    text.caption(str(error))
                    continue
                file_name, data = f"{stem}.{form.suffix}", partial(form.download, sheet)
                key = f"{kind}_{file_name}"
                st.download_button(form.title, data, file_name, key=key, on_click="ignore")
