"""The downloads of a visitor's corrections."""

from functools import partial

import pandas as pd
import streamlit as st

from pathforge_core.export import corrections
from pathforge_core.workspace.scored_run import ScoredRun


def downloads(scored: ScoredRun, marked: pd.DataFrame) -> None:
    files = {
        "Corrected labels": ("labels.csv", partial(corrections.as_annotations, scored, marked))
    }
    if corrections.are_particles(marked):
        files["Corrections for iRfcb"] = "corrections.zip", partial(corrections.for_irfcb, marked)
    with st.container(horizontal=True):
        for title, (name, data) in files.items():
            st.download_button(title, data, name, icon=":material/download:", on_click="ignore")
