"""What one run of the script has collected so far. It starts afresh on every rerun."""

from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


@dataclass(slots=True)
class Visit:
    #: The top of the page, for messages about the link.
    notices: DeltaGenerator
    #: The value that each URL parameter came to have, defaults included.
    resolved: dict[str, list[str]] = field(default_factory=dict)
    problems: set[str] = field(default_factory=set)
    #: Background jobs whose results would change the page.
    scoring: set[Future[Any]] = field(default_factory=set)
    analysing: set[Future[Any]] = field(default_factory=set)


def begin(notices: DeltaGenerator) -> None:
    st.session_state["visit"] = Visit(notices)


def current() -> Visit:
    visit: Visit = st.session_state["visit"]
    return visit
