"""Importing and exporting thresholds. An import goes into the URL, never onto the server's disk."""

from functools import partial
from pathlib import Path

import streamlit as st

from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.confidence.threshold_config import Imported, ThresholdConfig
from pathforge_core.confidence.threshold_files import matched, misfits
from pathforge_core.confidence.thresholds import Thresholds
from pathforge_core.export.lab_formats import THRESHOLD_FORMATS, ThresholdExport
from pathforge_core.formats.threshold_file import THRESHOLD_SUFFIXES, parse_thresholds
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.views.shared.threshold_links import decision_of, importing, labels_named
from pathforge_core.views.shared.threshold_text import statement
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_dashboard.widgets import text, url


def export_button(chosen: Thresholds) -> None:
    icon = ":material/download:"
    if not (menu := st.popover("Export", icon=icon, type="primary", on_change="rerun")).open:
        return
    export = ThresholdExport.of(chosen)
    with menu, st.container(width=420):
        cautions = " ".join(map(str, export.cautions()))
        text.warning(cautions)
        text.caption("" if cautions else statement(chosen))
        if chosen.scored.is_of_patients and chosen.decider.rule == "top":
            data = THRESHOLD_FORMATS["csv"].write
            st.download_button(
                "CSV", partial(data, export), export.file_name("csv"), on_click="ignore"
            )
            return
        for name in THRESHOLD_FORMATS:
            with st.container(border=True, gap="xsmall"):
                _download(export, name)


def uploader(scored: ScoredRun, threshold_config: ThresholdConfig) -> None:
    def read() -> None:
        if (upload := st.session_state["threshold_upload"]) is None:
            return
        try:
            problems = _import(scored, threshold_config, upload.getvalue(), Path(upload.name).name)
        except InputError as error:
            problems = [error.problem]
        st.session_state["import_problems"] = problems

    title = "Import thresholds from CSV, text, JSON or YAML"
    st.file_uploader(title, list(THRESHOLD_SUFFIXES), key="threshold_upload", on_change=read)


def import_problems() -> None:
    """Show what the last import found wrong, for as long as its file is in the uploader."""
    if st.session_state.get("threshold_upload"):
        text.show(st.session_state.get("import_problems", ()))


def _download(export: ThresholdExport, name: str) -> None:
    file_format = THRESHOLD_FORMATS[name]
    try:
        data = file_format.write(export)
    except InputError as error:
        text.caption(str(error))
        return
    st.download_button(
        file_format.title, data, export.file_name(name), on_click="ignore", width="stretch"
    )
    text.warning(" ".join(map(str, export.cautions_for(name))))


def _import(
    scored: ScoredRun, threshold_config: ThresholdConfig, data: bytes, name: str
) -> list[Problem]:
    """Put the file's thresholds, temperature and decision rule in the URL. Return mismatches."""
    file = parse_thresholds(data, Path(name), scored.run.class_order())
    labels = labels_named(scored, file.thresholds)
    thresholds = tuple(matched(file, name, labels).items())
    decider = Decider(file.decision or decision_of(scored, threshold_config), file.temperature or 1)
    changes = importing(scored, Imported(thresholds, file.temperature, file.decision))
    url.update({**changes, "temperature": str(decider.temperature), "decision": decider.rule})
    return list(misfits(file, name, labels, decider))
