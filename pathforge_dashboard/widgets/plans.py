"""The controls that say how thresholds are chosen. Several pages follow the same plan."""

from contextlib import suppress

import streamlit as st

from pathforge_core.confidence.own_file import rival_files
from pathforge_core.confidence.plan import (
    ACCEPT_ALL,
    Imported,
    Plan,
    Source,
    planned_decision,
    planned_temperature,
    sources_for,
)
from pathforge_core.confidence.split import (
    HIGHEST_TEMPERATURE,
    LOWEST_TEMPERATURE,
    Temperature,
    has_own_split,
    with_or_without_truth,
)
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.confidence.verdicts import Judge
from pathforge_core.model.decisions import DecisionRule
from pathforge_core.model.problem import InputError
from pathforge_core.workspace.entry import Entry
from pathforge_dashboard.widgets import overrides, text, url, visit

_SPLITS = {"all": "All rows", "holdout": "20% of each class"}
_RULES: dict[Source, str] = {
    "knee": "Knee",
    "first-drop": "First drop",
    "max-f1": "Max F1",
    "precision": "Target precision",
    "file": "From the file",
    "imported": "Imported",
    "flat": "Same for all",
}
_DECISIONS: dict[DecisionRule, str] = {
    "top": "Top class",
    "sykepic": "syke-pic",
    "cencoos": "CeNCOOS",
    "whoi": "WHOI",
}


def linked_plan(entry: Entry) -> Plan:
    """Return the URL's plan, without showing its controls."""
    imported, usual = overrides.linked_import(entry), Plan()
    sources = _sources(entry, imported)
    linked = Plan(
        rule=url.read("rule", sources, sources[0]),
        target=_share("target", usual.target),
        temperature=_temperature(),
        holdout=url.read("split", _SPLITS, "all") == "holdout",
        flat=_share("flat", usual.flat),
        file=url.read("file", rival_files(entry.run), ""),
        imported=imported or usual.imported,
    )
    given = overrides.linked_overrides(entry, for_any_run=linked.is_only_overrides)
    decision: DecisionRule = entry.run.options.decision or "top"
    with suppress(InputError):  # The page says what is wrong with the file.
        decision = planned_decision(entry, linked)
    decision = url.read("decision", _DECISIONS, decision)
    return linked._replace(overrides=tuple(given.items()), decision=decision)


def plan(entry: Entry) -> Plan:
    linked = linked_plan(entry)
    sources = _sources(entry, overrides.linked_import(entry))
    url.choice("Rule", "rule", {name: _RULES[name] for name in sources}, width=170)
    if linked.rule == "precision":
        _share_input("Target", "target", linked.target)
    if linked.rule == "flat":
        _share_input("Threshold", "flat", linked.flat)
    if linked.rule == "file" and (rivals := rival_files(entry.run)):
        files = {"": "Choose one"} | dict(zip(rivals, rivals, strict=True))
        url.choice("File", "file", files, resets=("temperature", "set"), width=240)
    explanation = "Whose code turns scores and thresholds into a class. SMHI's is Top class."
    url.choice("Decision", "decision", _DECISIONS, linked.decision, width=140, help=explanation)
    _temperature_input(entry, linked)
    holdout(entry)
    return linked


def at_temperature(entry: Entry, linked: Plan, temperature: str) -> dict[str, url.Value]:
    """Return the URL parameters that move a plan to another temperature.

    That clears the overrides, unless they are all there is: then they stay, as an import that
    knows which temperature it is for.
    """
    if not (linked.is_only_overrides and linked.overrides):
        return {"temperature": temperature, "set": None}
    own = None if linked.temperature == "fitted" else linked.temperature or 1
    return {"temperature": temperature} | overrides.importing(
        entry, Imported(linked.overrides, own)
    )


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
    if stage != "after":
        return Judge(k, ACCEPT_ALL if stage == "plurality" else None)
    linked = linked_plan(entry)
    with suppress(InputError), visit.current().notices:  # The page meets a refusal in its turn.
        for problem in thresholds_of(entry, k, linked).problems:
            text.problem(problem)
    return Judge(k, linked)


def _sources(entry: Entry, imported: Imported | None) -> list[Source]:
    return [*sources_for(entry), "imported"] if imported else sources_for(entry)


def _temperature() -> Temperature | None:
    if st.query_params.get("temperature") == "fitted":
        return "fitted"
    return url.read_number("temperature", LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE)


def _temperature_input(entry: Entry, linked: Plan) -> None:
    temperature: Temperature = 1.0
    with suppress(InputError):  # The page says what is wrong with the file, under these controls.
        temperature = planned_temperature(entry, linked)
    current = temperature if temperature == "fitted" else f"{temperature:.10g}"
    titles = {"1": "1 (as saved)"}
    titles |= {"fitted": "Fitted"} if with_or_without_truth(entry).is_labelled else {}
    st.selectbox(
        "Temperature",
        list(dict.fromkeys([*titles, current])),
        format_func=lambda value: titles.get(value, value),
        accept_new_options=True,
        width=150,
        help="Thresholds hold at one temperature only, so changing it clears the overrides. "
        "You can type a number.",
        **url.bound("temperature", current, changes=lambda new: at_temperature(entry, linked, new)),
    )


def _share(name: str, default: float) -> float:
    value = url.read_number(name, 0, 1)
    return default if value is None else value


def _share_input(label: str, name: str, value: float) -> None:
    state = url.bound(name, value, lambda share: f"{share:.6g}")
    st.number_input(label, 0.0, 1.0, step=0.01, width=130, **state)
