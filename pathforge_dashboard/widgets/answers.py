"""A visitor's answers about files of predictions: ``read=<run>:<key>:<value>`` in the URL."""

from collections.abc import Mapping

import streamlit as st

from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.views.shared.linked_runs import linked_mappings
from pathforge_dashboard.widgets import url

#: What names a class or a sample, and may be no more once a file is read otherwise.
_STALE = ("label", "predicted", "classes", "query", "set", "slice")


def in_url() -> dict[str, ColumnMapping]:
    return linked_mappings(st.query_params.get_all("read"))


def answer(changes: Mapping[str, ColumnMapping]) -> None:
    """Put these runs' answers into the URL, in place of their earlier ones."""
    url.synchronize()
    parts = [
        f"{run}:{key}:{value}"
        for run, answers in (in_url() | dict(changes)).items()
        for key, values in answers.given().items()
        for value in ([values] if isinstance(values, str) else values)
    ]
    url.update({"read": parts, **dict.fromkeys(_STALE)})
