"""The controls that say how thresholds are chosen. Several pages follow the same plan."""

from collections.abc import Mapping

import streamlit as st

from pathforge_core.analysis.entry import Entry
from pathforge_core.analysis.fitting import (
    HIGHEST_TEMPERATURE,
    LOWEST_TEMPERATURE,
    Temperature,
    has_own_split,
    with_or_without_truth,
)
from pathforge_core.analysis.threshold_plan import ACCEPT_ALL, Plan, Source, sources_for
from pathforge_core.analysis.verdicts import Judge
from pathforge_core.readers.table import parse_number
from pathforge_core.types.problem import Problem
from pathforge_dashboard.web import text, url, visit

_SPLITS = {"all": "All rows", "holdout": "20% of each class"}
_RULES: dict[Source, str] = {
    "knee": "Knee",
    "first-drop": "First drop",
    "max-f1": "Max F1",
    "precision": "Target precision",
    "file": "From the file",
    "flat": "Same for all",
}


def linked_plan(entry: Entry) -> Plan:
    """Return the URL's plan, without showing its controls."""
    sources, usual = sources_for(entry), Plan()
    return Plan(
        rule=url.read("rule", sources, sources[0]),
        target=_share("target", usual.target),
        temperature=_temperature(),
        holdout=url.read("split", _SPLITS, "all") == "holdout",
        overrides=tuple(_overrides(entry).items()),
        flat=_share("flat", usual.flat),
    )


def plan(entry: Entry) -> Plan:
    linked = linked_plan(entry)
    url.choice("Rule", "rule", {name: _RULES[name] for name in sources_for(entry)}, width=170)
    if linked.rule == "precision":
        _share_input("Target", "target", linked.target)
    if linked.rule == "flat":
        _share_input("Threshold", "flat", linked.flat)
    evaluation = with_or_without_truth(entry)
    temperatures = {"1": "1 (as saved)"} | ({"fitted": "Fitted"} if evaluation.is_labelled else {})
    current = linked.temperature if linked.temperature == "fitted" else f"{linked.temperature:.10g}"
    temperatures.setdefault(current, current)
    st.selectbox(
        "Temperature",
        list(temperatures),
        format_func=lambda value: temperatures.get(value, value),
        accept_new_options=True,
        width=150,
        help="Thresholds hold at one temperature only, so changing it clears the overrides. "
        "You can type a number.",
        **url.bound("temperature", current, resets=("set",)),
    )
    holdout(entry)
    return linked


def holdout(entry: Entry) -> bool:
    """Offer the 20% split, unless the file has its own or there is nothing to fit."""
    if has_own_split(entry) or not with_or_without_truth(entry).is_labelled:
        return url.read("split", _SPLITS, "all") == "holdout"
    return url.choice("Fit on", "split", _SPLITS, width=170) == "holdout"


def judge(entry: Entry, k: int | None) -> Judge:
    """Let the visitor see predictions before or after the thresholds of the URL's plan.

    Thresholds apply to the plurality vote, so retrieval has that as a step in between.
    """
    if k:
        stages = {"before": "Majority", "plurality": "Plurality", "after": "With thresholds"}
    else:
        stages = {"before": "Top class", "after": "With thresholds"}
    stage = url.segments("Predictions", "thresholds", stages, resets=("predicted",))
    return Judge(
        k, linked_plan(entry) if stage == "after" else ACCEPT_ALL if stage == "plurality" else None
    )


def overriding(entry: Entry, overrides: Mapping[str, float]) -> dict[str, url.Value]:
    """Return the URL parameters that give this run these overrides."""
    return {"set": [f"{label}:{value}" for label, value in overrides.items()], "set_for": entry.id}


def _overrides(entry: Entry) -> dict[str, float]:
    """Read the repeated parameter ``set``, whose values are ``class:threshold``."""
    if st.query_params.get("set") and st.query_params.get("set_for", entry.id) != entry.id:
        cause = "The threshold overrides were set for another run, and are not applied to this one"
        with visit.current().notices:
            text.problem(Problem(cause, "", "note"))
        return {}
    labels, overrides, unusable = set(with_or_without_truth(entry).labels), {}, []
    for given in filter(None, st.query_params.get_all("set")):
        label, _, number = given.rpartition(":")
        if label in labels and 0 <= (value := parse_number(number)) <= 1:
            overrides[label] = value
        else:
            unusable.append(given)
    if unusable:
        url.reject("set", unusable)
    return overrides


def _temperature() -> Temperature:
    if st.query_params.get("temperature") == "fitted":
        return "fitted"
    return url.read_number("temperature", LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE) or 1.0


def _share(name: str, default: float) -> float:
    value = url.read_number(name, 0, 1)
    return default if value is None else value


def _share_input(label: str, name: str, value: float) -> None:
    state = url.bound(name, value, lambda share: f"{share:.6g}")
    st.number_input(label, 0.0, 1.0, step=0.01, width=130, **state)
