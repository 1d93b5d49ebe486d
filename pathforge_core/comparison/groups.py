"""Which runs were measured on the same thing, and so may be ranked together."""

from collections.abc import Hashable, Sequence
from typing import Literal

from pathforge_core.model.metric import Metric
from pathforge_core.model.run_summary import ComparabilityKey
from pathforge_core.model.task import Task
from pathforge_core.model.text import plural
from pathforge_core.workspace.entry import Entry

Aspect = Literal["level", "label_column", "exclusion", "samples", "references", "experiment"]
Group = tuple[Entry, ...]

#: The aspect that each part of a basis belongs to.
_ASPECTS: dict[str, Aspect] = {
    "level": "level",
    "label_column": "label_column",
    "exclusion": "exclusion",
    "sample_count": "samples",
    "samples": "samples",
    "reference_count": "references",
    "references": "references",
    "experiment": "experiment",
}
_LEAKY = ("none", "slide")


def comparable_groups(
    entries: Sequence[Entry], *, on_shared_samples: bool = False
) -> list[list[Entry]]:
    """Group the runs by basis, largest group first; of equals, one that guards against leaks."""
    by_key: dict[ComparabilityKey, list[Entry]] = {}
    for entry in entries:
        comparability = entry.summary.comparability
        if on_shared_samples:
            comparability = comparability._replace(sample_count=None, samples="", label_column="")
        by_key.setdefault(comparability, []).append(entry)
    groups: dict[ComparabilityKey, list[Entry]] = {}

    def precedence(comparability: ComparabilityKey) -> tuple[int, bool, bool]:
        return (
            -len(groups[comparability]),
            comparability.exclusion in _LEAKY,
            comparability.exclusion == "case",
        )

    for comparability in sorted(
        by_key, key=lambda comparability: sum(part in ("", None) for part in comparability)
    ):
        fitting = [known for known in groups if not _differing([known, comparability])]
        # A run whose fingerprints are not known yet joins a group only if no other would fit as
        # well. One that is scored, and will never state its exclusion, joins the first.
        is_settled = by_key[comparability][0].summary.is_recomputed and not comparability.exclusion
        home = (
            min(fitting, key=precedence)
            if len(fitting) == 1 or (fitting and is_settled)
            else comparability
        )
        groups.setdefault(home, []).extend(by_key[comparability])
    return [groups[comparability] for comparability in sorted(groups, key=precedence)]


def ranked_groups(entries: Sequence[Entry], metric: Metric) -> tuple[Group, ...]:
    """Group the runs that have a value of ``metric``, each group best first."""
    badness = {entry.id: -metric.sign * entry.value(metric) for entry in entries}
    alike: dict[Hashable, list[Entry]] = {}
    for entry in entries:
        if badness[entry.id] == badness[entry.id]:
            alike.setdefault(entry.result(metric).variant, []).append(entry)
    groups = [group for valued in alike.values() for group in comparable_groups(valued)]
    groups.sort(key=len, reverse=True)
    return tuple(tuple(sorted(group, key=lambda entry: badness[entry.id])) for group in groups)


def ranked(entries: Sequence[Entry], metric: Metric) -> list[Entry]:
    """Order all runs as the table does: group by group, then those without a value."""
    leading = [entry for group in ranked_groups(entries, metric) for entry in group]
    placed = {entry.id for entry in leading}
    rest = [entry for entry in entries if entry.id not in placed]
    return leading + sorted(rest, key=lambda entry: entry.summary.status == "unreadable")


def differences(entries: Sequence[Entry]) -> list[Aspect]:
    """List what the runs were not measured alike on."""
    return _differing([entry.summary.comparability for entry in entries])


def aspect_titles(task: Task, aspects: Sequence[Aspect]) -> str:
    """Write ``queries, exclusion level``."""
    titles = {
        "level": "aggregation level",
        "label_column": "label column",
        "exclusion": "exclusion level",
        "samples": plural(task.sample),
        "references": "reference pool",
        "experiment": "experiment",
    }
    return ", ".join(titles[aspect] for aspect in aspects)


def group_letter(position: int) -> str:
    return chr(ord("A") + position) if position < 26 else str(position + 1)


def _differing(keys: Sequence[ComparabilityKey]) -> list[Aspect]:
    differing = (
        aspect
        for part, aspect in _ASPECTS.items()
        if len({getattr(comparability, part) for comparability in keys} - {"", None}) > 1
    )
    # The fingerprint covers the labels, so where it is the same their column's name is no matter.
    fingerprints = {comparability.samples for comparability in keys}
    are_same = len(fingerprints) == 1 and "" not in fingerprints
    return [each for each in dict.fromkeys(differing) if each != "label_column" or not are_same]
