"""The download control under every table and figure, and the downloads of corrected labels."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pathforge_core.export import corrections
from pathforge_core.export.tables import FORMATS
from pathforge_core.model.problem import InputError
from pathforge_core.model.scope import format_pairs
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_dashboard.widgets import components, text, visit


def control(
    name: str, sheet: Sheet | Callable[[], Sheet] | None = None, figure_key: str = ""
) -> None:
    """Offer a sheet in every format, and the figure with the key ``figure_key`` as an image."""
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
    stem = "_".join(re.findall(r"\w+", f"{name} {scope.label_column} {format_pairs(scope.slices)}"))
    with menu, st.container(gap="xsmall"):
        if figure_key:
            components.mount("save_figure", f"picture_{name}", {"key": figure_key, "name": stem})
        if not sheet:
            return
        sheet = replace(sheet() if callable(sheet) else sheet, scope=visit.current().scope)
        with st.container(horizontal=True, gap="xsmall"):
            for file_format in FORMATS.values():
                try:
                    file_format.check(sheet)
                except InputError as error:
                    text.caption(str(error))
                    continue
                file_name, data = (
                    f"{stem}.{file_format.suffix}",
                    partial(file_format.download, sheet),
                )
                key = f"{kind}_{file_name}"
                st.download_button(file_format.title, data, file_name, key=key, on_click="ignore")


def corrected_labels(scored: ScoredRun, marked: pd.DataFrame) -> None:
    """Offer the labels with the visitor's corrections applied."""
    files = {
        "Corrected labels": ("labels.csv", partial(corrections.as_annotations, scored, marked))
    }
    if corrections.are_particles(marked):
        files["Corrections for iRfcb"] = "corrections.zip", partial(corrections.for_irfcb, marked)
    with st.container(horizontal=True):
        for title, (name, data) in files.items():
            st.download_button(title, data, name, icon=":material/download:", on_click="ignore")
