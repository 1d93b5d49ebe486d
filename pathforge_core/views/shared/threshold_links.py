"""Reading a ``ThresholdConfig`` from the URL's parameters, and writing changes to it."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import cast

from pathforge_core.confidence import packing
from pathforge_core.confidence.split import HIGHEST_TEMPERATURE, LOWEST_TEMPERATURE, Temperature
from pathforge_core.confidence.threshold_config import (
    Imported,
    Source,
    ThresholdConfig,
    configured_decision,
    configured_file,
    configured_temperature,
    sources_for,
)
from pathforge_core.confidence.threshold_files import are_for_groups, rival_files
from pathforge_core.confidence.thresholds import Thresholds
from pathforge_core.model.decisions import DECISION_RULES, DecisionRule
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.problem import InputError, note, refuse, warn
from pathforge_core.model.text import match_names
from pathforge_core.views.blocks.choices import Changes, Choices, Pick
from pathforge_core.workspace.scored_run import ScoredRun

#: Any of these in a link shows that its visitor has chosen thresholds.
THRESHOLD_PARAMETERS = (
    "rule",
    "target",
    "flat",
    "set",
    "imported",
    "file",
    "temperature",
    "decision",
)

#: Up to this many overrides are spelled out, where they can be read and edited.
_MOST_SPELLED = 20
#: The server takes 64 kB of request line and headers.
_LONGEST_PACKED = 48_000


def linked_threshold_config(choices: Choices, scored: ScoredRun) -> ThresholdConfig:
    imported, usual = _linked_import(choices, scored), ThresholdConfig()
    target, flat = choices.number("target", 0, 1), choices.number("flat", 0, 1)
    sources = offered_sources(scored, imported)
    threshold_config = ThresholdConfig(
        rule=choices.one("rule", sources, sources[0]),
        target=usual.target if target is None else target,
        temperature=_temperature(choices),
        holdout=split_pick(choices).value == "holdout",
        flat=usual.flat if flat is None else flat,
        file=choices.one("file", rival_files(scored.run), ""),
        imported=imported,
        owner=scored.id,
    )
    overrides, _ = _overrides(choices, scored, threshold_config)
    # Unless the link names a decision rule, each run follows its own file's.
    decision = cast(DecisionRule, choices.one("decision", DECISION_RULES, ""))
    return threshold_config._replace(overrides=tuple(overrides.items()), decision=decision or None)


def decision_of(scored: ScoredRun, threshold_config: ThresholdConfig) -> DecisionRule:
    with suppress(InputError):  # The view says what is wrong with the file.
        return configured_decision(scored, threshold_config)
    return threshold_config.decision or "top"


def split_pick(choices: Choices) -> Pick[str]:
    return choices.pick(
        "Samples to fit on", "split", {"all": "All", "holdout": "20% of each class"}
    )


def offered_sources(scored: ScoredRun, imported: Imported) -> list[Source]:
    return [*sources_for(scored), "imported"] if imported.thresholds else sources_for(scored)


def temperature_text(scored: ScoredRun, threshold_config: ThresholdConfig) -> str:
    """Return the temperature in force, as a link has it."""
    with suppress(InputError):  # The view says what is wrong with the file.
        temperature = configured_temperature(scored, threshold_config)
        return temperature if temperature == "fitted" else f"{temperature:.10g}"
    return "1"


def overriding(choices: Choices, chosen: Thresholds, overrides: Mapping[str, float]) -> Changes:
    """Return the parameters that give these overrides, and keep those of other labels."""
    scored, threshold_config = chosen.scored, chosen.threshold_config
    _, kept = _overrides(choices, scored, threshold_config)
    return {
        "set": [*kept, *_written(scored, overrides)],
        "set_for": scored.id,
        "set_at": temperature_text(scored, threshold_config),
    }


def importing(scored: ScoredRun, file: Imported) -> Changes:
    """Return the parameters that put a file's thresholds in place of the present ones."""
    packed = packing.pack(file, labels_named(scored, dict(file.thresholds)))
    if len(packed) > _LONGEST_PACKED:
        cause = "The file has more digits than a link can hold"
        raise refuse(
            "over-limit", cause, "Put it beside the predictions, or give it with `thresholds`."
        )
    replaced = dict.fromkeys(("flat", "set", "set_for", "set_at"))
    return {"rule": "imported", "imported": packed, **replaced}


def at_temperature(
    scored: ScoredRun, threshold_config: ThresholdConfig, temperature: str
) -> Changes:
    """Return the parameters that change the thresholds' temperature.

    The overrides stay in the link, and apply again at their own temperature. If they are the only
    thresholds, they become an imported file, which applies at any temperature.
    """
    present = temperature_text(scored, threshold_config)
    if not _parsed_temperature(temperature):
        return {"temperature": [present, temperature]}
    if not threshold_config.overrides:
        return {"temperature": temperature}
    if not threshold_config.is_only_overrides:
        return {"temperature": temperature, "set_at": present}
    previous = (
        None if threshold_config.temperature == "fitted" else threshold_config.temperature or 1
    )
    return {
        "temperature": temperature,
        **importing(scored, Imported(threshold_config.overrides, previous)),
    }


def labels_named(scored: ScoredRun, names: Collection[str]) -> tuple[str, ...]:
    """Return the run's class groups if ``names`` are for those, and else its classes."""
    labels, *ungrouped = _label_sets(scored)
    is_by_class = ungrouped and not are_for_groups(names, ungrouped[0], labels)
    return ungrouped[0] if is_by_class else labels


def _label_sets(scored: ScoredRun) -> list[tuple[str, ...]]:
    """Return the run's labels; and if those are groups of a classifier's classes, the classes."""
    evaluation = scored.samples()
    ungrouped = evaluation.ungrouped_labels
    return [evaluation.labels, ungrouped] if ungrouped else [evaluation.labels]


def _unpacked(packed: str, scored: ScoredRun) -> Imported | None:
    return next(filter(None, (packing.unpack(packed, each) for each in _label_sets(scored))), None)


def _temperature(choices: Choices) -> Temperature | None:
    """Read the last valid value. A typing error follows the temperature that it leaves in force."""
    parsed = {text: _parsed_temperature(text) for text in choices.texts("temperature")}
    if invalid := [text for text, value in parsed.items() if not value]:
        cause = (
            f"The temperature is no number from {LOWEST_TEMPERATURE:g} to {HIGHEST_TEMPERATURE:g}"
        )
        choices.problems.append(
            warn("bad-temperature", cause, "The page is shown without it.", found=invalid)
        )
    return next(filter(None, reversed(parsed.values())), None)


def _parsed_temperature(text: str) -> Temperature | None:
    if text.strip().lower() == "fitted":
        return "fitted"
    number = parse_number(text)
    return number if LOWEST_TEMPERATURE <= number <= HIGHEST_TEMPERATURE else None


def _overrides(
    choices: Choices, scored: ScoredRun, threshold_config: ThresholdConfig
) -> tuple[dict[str, float], list[str]]:
    """Read the repeated parameter ``set``, whose values are ``class:threshold``, or packed.

    Return the overrides that apply, and the values to keep for other classes or groups.
    """
    if not choices.texts("set"):
        return {}, []
    if not threshold_config.is_only_overrides and (
        other := _other_owner(choices, scored, threshold_config)
    ):
        cause = f"The threshold overrides were set for {other}, and are not applied to this one"
        choices.problems.append(
            note("foreign-overrides", cause, "They are kept until you set an override here.")
        )
        return {}, []
    overrides, kept = dict[str, float](), []
    for given in choices.texts("set"):
        if pair := packing.parse_threshold(given):
            overrides.update([pair])
        elif unpacked := _unpacked(given, scored):
            overrides.update(unpacked.thresholds)
        elif packing.decoded(given):
            kept.append(given)
        else:
            choices.reject("set", [given])
    labels = set(_label_sets(scored)[0])
    with suppress(InputError):  # The view says what is wrong with the file.
        if configured := configured_file(scored, threshold_config):
            labels = set(labels_named(scored, configured[1].thresholds))
    others = {label: overrides.pop(label) for label in list(overrides) if label not in labels}
    if kept := [*kept, *_written(scored, others)]:
        cause = "Some threshold overrides are for other classes or groups, and are not applied here"
        choices.problems.append(note("foreign-overrides", cause, found=others))
    if len(overrides) + len(others) > _MOST_SPELLED:
        choices.pin("set", [*kept, *_written(scored, overrides)])
    return overrides, kept


def _other_owner(choices: Choices, scored: ScoredRun, threshold_config: ThresholdConfig) -> str:
    """Name the run or the temperature that the link's overrides belong to, if it is another."""
    if choices.text("set_for") not in ("", scored.id):
        return "another run"
    if (set_at := choices.text("set_at")) and set_at != temperature_text(scored, threshold_config):
        return f"another temperature ({set_at})"
    return ""


def _linked_import(choices: Choices, scored: ScoredRun) -> Imported:
    """Return the imported file, if there is one and it names any class of this run."""
    if packed := choices.text("imported"):
        file = _unpacked(packed, scored)
        names = dict(file.thresholds) if file else {}
        if file and max(match_names(list(names), labels_named(scored, names)), default=-1) >= 0:
            return file
        cause = "The imported thresholds are for other classes, or the link is cut short"
        choices.problems.append(
            warn("foreign-import", cause, "They are not used. Import this run's file.")
        )
    return Imported()


def _written(scored: ScoredRun, overrides: Mapping[str, float]) -> list[str]:
    if len(overrides) > _MOST_SPELLED:
        return [packing.pack(Imported(tuple(overrides.items())), labels_named(scored, overrides))]
    return [f"{label}:{value}" for label, value in overrides.items()]
