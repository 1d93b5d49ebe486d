"""Importing and exporting thresholds. An import goes into the URL, never onto the server's disk."""

from pathlib import Path

import streamlit as st

from pathforge_core.analysis.entry import Entry
from pathforge_core.analysis.threshold_plan import applicable
from pathforge_core.analysis.thresholds import Thresholds
from pathforge_core.export.thresholds import THRESHOLD_FORMATS, ThresholdExport
from pathforge_core.readers.thresholds import THRESHOLD_SUFFIXES, parse_thresholds
from pathforge_core.types.problem import InputError
from pathforge_dashboard.web import plans, text, url


def export_button(model: str, chosen: Thresholds) -> None:
    export = ThresholdExport.of(model, chosen)
    with st.popover("Export", icon=":material/download:", type="primary"):
        text.caption(chosen.statement())
        for name, form in THRESHOLD_FORMATS.items():
            try:
                data = form.write(export)
            except InputError as error:
                text.caption(str(error))
            else:
                file_name = export.file_name(name)
                st.download_button(form.title, data, file_name, on_click="ignore", width="stretch")


def import_button(entry: Entry, chosen: Thresholds) -> None:
    def read() -> None:
        if (upload := st.session_state["threshold_upload"]) is None:
            return
        try:
            file = parse_thresholds(upload.getvalue(), Path(Path(upload.name).name), chosen.labels)
            temperature = file.temperature or chosen.temperature
            matched, problems = applicable(file, upload.name, chosen.labels, temperature)
        except InputError as error:
            problems = [error.problem]
        else:
            at = f"{temperature:.10g}"
            url.update(rule="flat", flat="0", temperature=at, **plans.overriding(entry, matched))
        st.session_state["import_problems"] = problems

    with st.popover("Import", icon=":material/upload:"):
        st.file_uploader(
            "UCSC CSV, syke-pic text, or SMHI JSON or YAML",
            list(THRESHOLD_SUFFIXES),
            key="threshold_upload",
            on_change=read,
        )


def import_problems() -> None:
    """Show what the last import found wrong, for as long as its file is in the uploader."""
    if st.session_state.get("threshold_upload"):
        for problem in st.session_state.get("import_problems", ()):
            text.problem(problem)
