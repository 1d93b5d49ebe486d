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
    sources_for,
)
from pathforge_core.confidence.threshold_files import rival_files
from pathforge_core.model.decisions import DECISION_RULES, DecisionRule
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
    overrides = _overrides(choices, scored, for_any_run=threshold_config.is_only_overrides)
    # Unless the link names a decision rule, each run follows its own file's.
    decision = cast(DecisionRule, choices.one("decision", DECISION_RULES, ""))
    return threshold_config._replace(overrides=tuple(overrides.items()), decision=decision or None)


def decision_of(scored: ScoredRun, threshold_config: ThresholdConfig) -> DecisionRule:
    with suppress(InputError):  # The view says what is wrong with the file.
        return configured_decision(scored, threshold_config)
    return threshold_config.decision or "top"


def split_pick(choices: Choices) -> Pick[str]:
    return choices.pick("Fit on", "split", {"all": "All rows", "holdout": "20% of each class"})


def offered_sources(scored: ScoredRun, imported: Imported) -> list[Source]:
    return [*sources_for(scored), "imported"] if imported.thresholds else sources_for(scored)


def overriding(scored: ScoredRun, overrides: Mapping[str, float]) -> Changes:
    """Return the parameters that give this run these overrides."""
    return {"set": _written(scored, overrides), "set_for": scored.id}


def importing(scored: ScoredRun, file: Imported) -> Changes:
    """Return the parameters that put a file's thresholds in place of the present ones."""
    packed = packing.pack(file, labels_named(scored, dict(file.thresholds)))
    if len(packed) > _LONGEST_PACKED:
        cause = "The file has more digits than a link can hold"
        raise refuse(cause, "Put it beside the predictions, or give it with --thresholds.")
    return {"rule": "imported", "imported": packed, "flat": None, "set": None, "set_for": None}


def at_temperature(
    scored: ScoredRun, threshold_config: ThresholdConfig, temperature: str
) -> Changes:
    """Return the parameters that change the thresholds' temperature.

    That clears the overrides, unless they are the only thresholds. In that case they are kept as an
    imported file, which records the temperature that they were set for.
    """
    if not (threshold_config.is_only_overrides and threshold_config.overrides):
        return {"temperature": temperature, "set": None}
    previous = (
        None if threshold_config.temperature == "fitted" else threshold_config.temperature or 1
    )
    return {
        "temperature": temperature,
        **importing(scored, Imported(threshold_config.overrides, previous)),
    }


def labels_named(scored: ScoredRun, names: Collection[str]) -> tuple[str, ...]:
    """Return the run's class groups if ``names`` has any of them, and else its classes."""
    labels, *ungrouped = _label_sets(scored)
    is_by_class = ungrouped and (set(labels) - set(ungrouped[0])).isdisjoint(names)
    return ungrouped[0] if is_by_class else labels


def _label_sets(scored: ScoredRun) -> list[tuple[str, ...]]:
    """Return the run's labels; and if those are groups of a classifier's classes, the classes."""
    evaluation = scored.samples()
    ungrouped = evaluation.predict(0).ungrouped if not scored.task.has_cutoff else None
    return [evaluation.labels] + ([] if ungrouped is None else [ungrouped.decisions.labels])


def _unpacked(packed: str, scored: ScoredRun) -> Imported | None:
    return next(filter(None, (packing.unpack(packed, each) for each in _label_sets(scored))), None)


def _temperature(choices: Choices) -> Temperature | None:
    if choices.text("temperature") == "fitted":
        return "fitted"
    return choices.number("temperature", LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE)


def _overrides(choices: Choices, scored: ScoredRun, *, for_any_run: bool) -> dict[str, float]:
    """Read the repeated parameter ``set``, whose values are ``class:threshold``, or packed."""
    if choices.text("set") and not for_any_run and choices.text("set_for") not in ("", scored.id):
        cause = "The threshold overrides were set for another run, and are not applied to this one"
        choices.problems.append(note(cause))
        return {}
    overrides: dict[str, float] = {}
    unusable = []
    for given in choices.texts("set"):
        if pair := packing.spelled(given):
            overrides.update([pair])
        elif unpacked := _unpacked(given, scored):
            overrides.update(unpacked.thresholds)
        else:
            unusable.append(given)
    unknown = sorted(overrides.keys() - set().union(*_label_sets(scored)))
    choices.reject("set", unusable + [f"{label}:{overrides.pop(label)}" for label in unknown])
    if len(overrides) > _MOST_SPELLED:
        choices.pin("set", _written(scored, overrides))
    return overrides


def _linked_import(choices: Choices, scored: ScoredRun) -> Imported:
    """Return the imported file, if there is one and it names any class of this run."""
    if packed := choices.text("imported"):
        file = _unpacked(packed, scored)
        names = dict(file.thresholds) if file else {}
        if file and max(match_names(list(names), labels_named(scored, names)), default=-1) >= 0:
            return file
        cause = "The imported thresholds are for other classes, or the link is cut short"
        choices.problems.append(warn(cause, "They are not used. Import this run's file."))
    return Imported()


def _written(scored: ScoredRun, overrides: Mapping[str, float]) -> list[str]:
    if len(overrides) > _MOST_SPELLED:
        return [packing.pack(Imported(tuple(overrides.items())), labels_named(scored, overrides))]
    return [f"{label}:{value}" for label, value in overrides.items()]
