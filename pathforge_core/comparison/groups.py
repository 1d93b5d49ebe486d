"""The one policy for which runs were measured on the same thing, and may be ranked together."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from typing import Literal

from pathforge_core.model.metric import Metric
from pathforge_core.model.run_summary import ComparabilityKey
from pathforge_core.model.task import Task
from pathforge_core.model.text import plural
from pathforge_core.runtime.cache import cached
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


def comparable_sets(cells: Sequence[ScoredRuns], metric: Metric) -> list[list[int]]:
    """Return the positions of the cells that may be ranked together, the largest set first.

    A cell is some runs that are averaged, or a single run. Comparable cells hold the same samples
    fold by fold, agree in every ``Aspect``, and mean the same by the metric. Three seeds and five
    seeds on one test set are comparable, as each fold has the same share in both.
    """
    are_read = all(scored.summary.is_final for cell in cells for scored in cell)
    alike: dict[Hashable, dict[ScoredRun, int]] = {}
    for at, cell in enumerate(cells):
        times = Counter((x.sample_set if are_read else "", x.result(metric).variant) for x in cell)
        shares = frozenset((fold, size / len(cell)) for fold, size in times.items())
        is_saved = are_read and not all(scored.lists_samples for scored in cell)
        alike.setdefault((shares, is_saved), {})[min(cell, key=lambda x: x.sample_set)] = at
    sets = [(each, group) for each in alike.values() for group in _agreeing_groups(list(each))]
    sets.sort(key=lambda pair: _precedence(pair[1]))
    return [[positions[scored] for scored in group] for positions, group in sets]


def _precedence(group: Sequence[ScoredRun]) -> tuple[int, bool, bool]:
    """Put larger groups first, then those whose searches exclude the query's own patient."""
    exclusion = group[0].summary.comparability.exclusion
    return -len(group), exclusion in _LEAKY, exclusion == "case"


def _agreeing_groups(scored_runs: Sequence[ScoredRun]) -> list[list[ScoredRun]]:
    """Group the runs that agree in every aspect that is known of them."""
    by_key: dict[ComparabilityKey, list[ScoredRun]] = {}
    for scored in scored_runs:
        by_key.setdefault(scored.summary.comparability, []).append(scored)
    groups: dict[ComparabilityKey, list[ScoredRun]] = {}
    for comparability in sorted(
        by_key, key=lambda comparability: sum(field in ("", None) for field in comparability)
    ):
        fitting = [known for known in groups if not _differing([known, comparability])]
        # A run whose fingerprints are not known yet joins a group only if no other would fit as
        # well. One that is scored, and will never state its exclusion, joins the first.
        is_final = by_key[comparability][0].summary.is_recomputed and not comparability.exclusion
        can_join = len(fitting) == 1 or (fitting and is_final)
        key = min(fitting, key=lambda x: _precedence(groups[x])) if can_join else comparability
        groups.setdefault(key, []).extend(by_key[comparability])
    return list(groups.values())


def ranked_groups(scored_runs: Sequence[ScoredRun], metric: Metric) -> tuple[ScoredRuns, ...]:
    """Group the runs that have a value of ``metric``, each group best first."""
    places = _places(tuple(scored_runs), metric)
    by_group = groupby(places, key=places.__getitem__)
    return tuple(tuple(scored_runs[at] for at in positions) for _, positions in by_group)


@cached
def _places(scored_runs: ScoredRuns, metric: Metric) -> dict[int, int]:
    """Map the positions of the runs that have a value to their groups, in the ranking's order.

    Unlike tuples of runs, a dict counts towards the cache's budget by its length.
    """
    values = [metric.sign * scored.value(metric) for scored in scored_runs]
    valued = [at for at, value in enumerate(values) if not math.isnan(value)]
    sets = comparable_sets([(scored_runs[at],) for at in valued], metric)
    return {
        position: number
        for number, members in enumerate(sets)
        for position in sorted((valued[at] for at in members), key=lambda at: -values[at])
    }


def ranked(scored_runs: Sequence[ScoredRun], metric: Metric) -> list[ScoredRun]:
    """Order all runs as the table does: group by group, then those without a value."""
    leading = [scored for group in ranked_groups(scored_runs, metric) for scored in group]
    placed = {scored.id for scored in leading}
    rest = [scored for scored in scored_runs if scored.id not in placed]
    return leading + sorted(rest, key=lambda scored: scored.summary.status == "unreadable")


def by_id(scored_runs: Iterable[ScoredRun]) -> ScoredRuns:
    """Sort runs by id. Unlike a ranking's order, this lets all metrics share cached work."""
    return tuple(sorted(scored_runs, key=lambda scored: scored.id))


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
