"""A visitor's answers about files of predictions: ``read=<run>:<key>:<value>`` in the URL."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import streamlit as st

from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.run import Run
from pathforge_core.model.scores import SCORE_KINDS
from pathforge_core.tasks.classification.run import ClassifierRun
from pathforge_core.views.blocks.choices import Choices
from pathforge_dashboard.widgets import url

_DEFAULTS = {each.name: each.default for each in fields(ColumnMapping)}
#: What names a class or a sample, and may be no more once a file is read otherwise.
_STALE = ("label", "predicted", "classes", "query", "set", "slice")


def linked_mappings() -> dict[str, ColumnMapping]:
    """Return the link's answers by run id, passing over those that make no sense."""
    said: dict[str, dict[str, Any]] = {}
    for given in st.query_params.get_all("read"):
        if parsed := _parsed(given):
            run, key, value = parsed
            own = said.setdefault(run, {})
            own[key] = (*own.get(key, ()), value) if _DEFAULTS[key] == () else value
    return {run: ColumnMapping(**own) for run, own in said.items()}


def as_linked(runs: Sequence[Run], choices: Choices) -> list[Run]:
    """Return the runs as the link wants them read, and name what it says in vain."""
    classifiers = {run.id: run for run in runs if isinstance(run, ClassifierRun)}
    given = choices.texts("read")
    choices.reject(
        "read", [each for each in given if (_parsed(each) or ("",))[0] not in classifiers]
    )
    said = linked_mappings()
    changed = {id: run.read_as(said[id]) for id, run in classifiers.items() if id in said}
    return [changed.get(run.id, run) for run in runs]


def answer(changes: Mapping[str, ColumnMapping]) -> None:
    """Put these runs' answers into the URL, in place of their earlier ones."""
    url.synchronize()
    parts = [
        f"{run}:{key}:{value}"
        for run, answers in (linked_mappings() | dict(changes)).items()
        for key, values in answers.given().items()
        for value in ([values] if isinstance(values, str) else values)
    ]
    url.update({"read": parts, **dict.fromkeys(_STALE)})


def _parsed(given: str) -> tuple[str, str, str] | None:
    run, key, value = (*given.split(":", 2), "", "")[:3]
    is_known = key in _DEFAULTS and (key != "score_kind" or value in SCORE_KINDS)
    return (run, key, value) if is_known and value else None
