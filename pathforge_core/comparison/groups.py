"""Which runs were measured on the same thing, and so may be ranked together."""

import math
from collections.abc import Hashable, Sequence
from typing import Literal

from pathforge_core.model.metric import Metric
from pathforge_core.model.run_summary import ComparabilityKey
from pathforge_core.model.task import Task
from pathforge_core.model.text import plural
from pathforge_core.workspace.scored_run import ScoredRun

Aspect = Literal["level", "label_column", "exclusion", "samples", "references", "experiment"]
ScoredRuns = tuple[ScoredRun, ...]

#: The aspect that each field of a ``ComparabilityKey`` belongs to.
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
    scored_runs: Sequence[ScoredRun], *, on_shared_samples: bool = False
) -> list[list[ScoredRun]]:
    """Group comparable runs. Larger groups come first, then those that exclude leaks."""
    by_key: dict[ComparabilityKey, list[ScoredRun]] = {}
    for scored in scored_runs:
        comparability = scored.summary.comparability
        if on_shared_samples:
            comparability = comparability._replace(sample_count=None, samples="", label_column="")
        by_key.setdefault(comparability, []).append(scored)
    groups: dict[ComparabilityKey, list[ScoredRun]] = {}

    def precedence(comparability: ComparabilityKey) -> tuple[int, bool, bool]:
        return (
            -len(groups[comparability]),
            comparability.exclusion in _LEAKY,
            comparability.exclusion == "case",
        )

    for comparability in sorted(
        by_key, key=lambda comparability: sum(field in ("", None) for field in comparability)
    ):
        fitting = [known for known in groups if not _differing([known, comparability])]
        # A run whose fingerprints are not known yet joins a group only if no other would fit as
        # well. One that is scored, and will never state its exclusion, joins the first.
        is_final = by_key[comparability][0].summary.is_recomputed and not comparability.exclusion
        group_key = (
            min(fitting, key=precedence)
            if len(fitting) == 1 or (fitting and is_final)
            else comparability
        )
        groups.setdefault(group_key, []).extend(by_key[comparability])
    return [groups[comparability] for comparability in sorted(groups, key=precedence)]


def ranked_groups(scored_runs: Sequence[ScoredRun], metric: Metric) -> tuple[ScoredRuns, ...]:
    """Group the runs that have a value of ``metric``, each group best first."""
    sort_keys = {scored.id: -metric.sign * scored.value(metric) for scored in scored_runs}
    alike: dict[Hashable, list[ScoredRun]] = {}
    for scored in scored_runs:
        if not math.isnan(sort_keys[scored.id]):
            alike.setdefault(scored.result(metric).variant, []).append(scored)
    groups = [group for valued in alike.values() for group in comparable_groups(valued)]
    groups.sort(key=len, reverse=True)
    return tuple(tuple(sorted(group, key=lambda scored: sort_keys[scored.id])) for group in groups)


def ranked(scored_runs: Sequence[ScoredRun], metric: Metric) -> list[ScoredRun]:
    """Order all runs as the table does: group by group, then those without a value."""
    leading = [scored for group in ranked_groups(scored_runs, metric) for scored in group]
    placed = {scored.id for scored in leading}
    rest = [scored for scored in scored_runs if scored.id not in placed]
    return leading + sorted(rest, key=lambda scored: scored.summary.status == "unreadable")


def differences(scored_runs: Sequence[ScoredRun]) -> list[Aspect]:
    """List the aspects in which the runs were measured differently."""
    return _differing([scored.summary.comparability for scored in scored_runs])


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
        for field, aspect in _ASPECTS.items()
        if len({getattr(comparability, field) for comparability in keys} - {"", None}) > 1
    )
    # The fingerprint covers the labels, so where it is the same the column's name is ignored.
    fingerprints = {comparability.samples for comparability in keys}
    are_same = len(fingerprints) == 1 and "" not in fingerprints
    return [each for each in dict.fromkeys(differing) if each != "label_column" or not are_same]
