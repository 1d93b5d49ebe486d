"""What one run of the script has collected so far. It starts afresh on every rerun."""

from dataclasses import dataclass, field

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pathforge_core.runtime.executors import BackgroundExecutor
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.workspace.run_set import RunSet


@dataclass(slots=True)
class Visit:
    choices: Choices
    executor: BackgroundExecutor
    run_set: RunSet
    #: The top of the page, above the controls.
    answer: DeltaGenerator
    #: The problems that the page has shown.
    said: set[str] = field(default_factory=set)


def begin(visit: Visit) -> None:
    st.session_state["visit"] = visit


def current() -> Visit:
    visit: Visit = st.session_state["visit"]
    return visit
