"""Where a run's thresholds are to come from: a rule, a file or one number."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pathforge_core.analysis.entry import Entry
from pathforge_core.analysis.fitting import (
    Temperature,
    with_or_without_truth,
)
from pathforge_core.metrics.thresholds import (
    RULES,
    TARGET_PRECISION,
    Rule,
)
from pathforge_core.project.classifier_run import ClassifierRun
from pathforge_core.project.classifier_thresholds import has_thresholds, own_thresholds
from pathforge_core.readers.thresholds import ThresholdFile
from pathforge_core.types.problem import Problem, refuse, warn
from pathforge_core.types.text import count, match_names

#: A rule that fits thresholds, the run's own threshold ``file``, or the same ``flat`` one for all.
Source = Rule | Literal["file", "flat"]
MEANINGS: dict[Source, str] = {
    **{rule: RULES[rule] for rule in RULES},
    "file": "The thresholds that were given, or that came with the predictions.",
    "flat": "One threshold for every class.",
}


class Plan(NamedTuple):
    """Everything that decides a run's thresholds. ``overrides`` are (class, threshold) pairs."""

    rule: Source = "knee"
    target: float = TARGET_PRECISION
    temperature: Temperature = 1.0
    holdout: bool = False
    overrides: tuple[tuple[str, float], ...] = ()
    flat: float = 0.5

    def on(self, is_own_run: bool) -> "Plan":
        """Return the plan for a run. Overrides hold only for the run that they were set for."""
        return self if is_own_run else self._replace(overrides=())


ACCEPT_ALL = Plan("flat", flat=0)


def sources_for(entry: Entry) -> list[Source]:
    """Return the ways to get thresholds for this run, the default first."""
    has_file = isinstance(entry.run, ClassifierRun) and has_thresholds(entry.run)
    file: list[Source] = ["file"] if has_file else []
    if not with_or_without_truth(entry).is_labelled:
        return [*file, "flat"]
    given = isinstance(entry.run, ClassifierRun) and entry.run.options.thresholds
    return [*file, *RULES, "flat"] if given else [*RULES, *file, "flat"]


def applicable(
    file: ThresholdFile, name: str, labels: Sequence[str], temperature: float
) -> tuple[dict[str, float], list[Problem]]:
    """Match a file's thresholds to ``labels`` by name, and say what does not fit."""
    found = dict(zip(file.thresholds, match_names(list(file.thresholds), labels), strict=True))
    matched = {labels[at]: file.thresholds[label] for label, at in found.items() if at >= 0}
    if not matched:
        cause = "None of the file's classes is a class of this run"
        raise refuse(cause, "Use the thresholds of this model.", file=name, found=file.thresholds)
    problems = []
    if unknown := [label for label, at in found.items() if at < 0]:
        cause = f"The file has {count(len(unknown), 'class')} that this run lacks"
        problems.append(
            warn(cause, "Check the spelling; they are not used.", file=name, found=unknown)
        )
    if missing := [label for label in labels if label not in matched]:
        cause = f"The file has no threshold for {count(len(missing), 'class')}"
        problems.append(
            warn(cause, "Their predictions are all accepted.", file=name, found=missing)
        )
    if file.temperature and not np.isclose(file.temperature, temperature, rtol=1e-5):
        cause = f"The file is for temperature {file.temperature:.6g}, not {temperature:.6g}"
        problems.append(warn(cause, "Set that temperature.", file=name))
    return matched, problems


def from_own_file(
    entry: Entry, labels: Sequence[str], temperature: float
) -> tuple[dict[str, float], list[Problem]]:
    if not isinstance(entry.run, ClassifierRun) or not (own := own_thresholds(entry.run)):
        raise refuse("This run has no file of thresholds", "Give one with --thresholds.")
    return applicable(own[1], own[0], labels, temperature)
