"""The state of one script run, which starts afresh on every rerun."""

from dataclasses import dataclass, field

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pathforge_core.runtime.executors import BackgroundExecutor
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.workspace.run_set import RunSet


@dataclass(slots=True)
class Visit:
    page: str
    choices: Choices
    executor: BackgroundExecutor
    run_set: RunSet
    #: The place for the page's summary sentence, above the controls.
    headline: DeltaGenerator
    #: Which runs and samples the page is about, to be printed with its tables.
    scope: str = ""
    #: The sentences on methods and caveats, which are gathered for the page's end.
    details: list[str] = field(default_factory=list)
    #: The problems that the page has shown already, as text.
    shown_problems: set[str] = field(default_factory=set)


def begin(visit: Visit) -> None:
    st.session_state["visit"] = visit


def current() -> Visit:
    visit: Visit = st.session_state["visit"]
    return visit
