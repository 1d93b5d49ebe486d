"""Thresholds that a link carries itself: overrides in ``set``, and a file in ``imported``."""

from collections.abc import Mapping

import streamlit as st

from pathforge_core.confidence.plan import Imported
from pathforge_core.confidence.split import with_or_without_truth
from pathforge_core.model.problem import Problem, refuse, warn
from pathforge_core.model.text import match_names
from pathforge_core.workspace.entry import Entry
from pathforge_dashboard.server import packing
from pathforge_dashboard.widgets import text, url, visit

#: Up to this many overrides are spelled out, where they can be read and edited.
_MOST_SPELLED = 20
#: The server takes 64 kB of request line and headers.
_LONGEST_PACKED = 48_000


def overriding(entry: Entry, overrides: Mapping[str, float]) -> dict[str, url.Value]:
    """Return the URL parameters that give this run these overrides."""
    return {"set": _written(entry, overrides), "set_for": entry.id}


def importing(entry: Entry, file: Imported) -> dict[str, url.Value]:
    """Return the URL parameters that put a file's thresholds in place of the present ones."""
    if len(packed := packing.pack(file, _labels(entry))) > _LONGEST_PACKED:
        cause = "The file has more digits than a link can hold"
        raise refuse(cause, "Put it beside the predictions, or give it with --thresholds.")
    return {"rule": "imported", "imported": packed, "flat": None, "set": None, "set_for": None}


def linked_overrides(entry: Entry, *, for_any_run: bool) -> dict[str, float]:
    """Read the repeated parameter ``set``, whose values are ``class:threshold``, or packed."""
    is_own = for_any_run or st.query_params.get("set_for", entry.id) == entry.id
    if st.query_params.get("set") and not is_own:
        cause = "The threshold overrides were set for another run, and are not applied to this one"
        _notice(Problem(cause, "", "note"))
        return {}
    overrides: dict[str, float] = {}
    labels, unusable = _labels(entry), []
    for given in filter(None, st.query_params.get_all("set")):
        if pair := packing.spelled(given):
            overrides.update([pair])
        elif unpacked := packing.unpack(given, labels):
            overrides.update(unpacked.thresholds)
        else:
            unusable.append(given)
    unknown = overrides.keys() - set(labels)
    if unusable := unusable + [f"{label}:{overrides[label]}" for label in sorted(unknown)]:
        url.reject("set", unusable)
    overrides = {label: value for label, value in overrides.items() if label not in unknown}
    if len(overrides) > _MOST_SPELLED:
        url.pin("set", _written(entry, overrides))
    return overrides


def linked_import(entry: Entry) -> Imported | None:
    """Return the imported file, if there is one and it names any class of this run."""
    if not (packed := st.query_params.get("imported")):
        return None
    file = packing.unpack(packed, labels := _labels(entry))
    if file and max(match_names(list(dict(file.thresholds)), labels), default=-1) >= 0:
        return file
    cause = (
        "The imported thresholds are for other classes than this run's, or the link is cut short"
    )
    _notice(warn(cause, "They are not used. Import this run's file."))
    return None


def _written(entry: Entry, overrides: Mapping[str, float]) -> list[str]:
    if len(overrides) > _MOST_SPELLED:
        return [packing.pack(Imported(tuple(overrides.items())), _labels(entry))]
    return [f"{label}:{value}" for label, value in overrides.items()]


def _labels(entry: Entry) -> tuple[str, ...]:
    return with_or_without_truth(entry).labels


def _notice(problem: Problem) -> None:
    with visit.current().notices:
        text.problem(problem)
