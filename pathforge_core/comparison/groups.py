"""Which runs were measured on the same thing, and so may be ranked together."""

from collections.abc import Sequence

from pathforge_core.model.metric import Metric
from pathforge_core.model.run import Basis
from pathforge_core.workspace.entry import Entry, best_first

#: What each part of a basis is called in a message.
_ASPECTS = {
    "level": "aggregation level",
    "label_column": "label column",
    "exclusion": "exclusion level",
    "query_count": "queries",
    "queries": "queries",
    "reference_count": "reference pool",
    "references": "reference pool",
}
_LEAKY = ("none", "slide")


def comparable_groups(
    entries: Sequence[Entry], *, on_shared_queries: bool = False
) -> list[list[Entry]]:
    """Group the runs by basis, largest group first; of equals, one that guards against leaks."""
    by_basis: dict[Basis, list[Entry]] = {}
    for entry in entries:
        basis = entry.card.basis
        if on_shared_queries:
            basis = basis._replace(query_count=None, queries="")
        by_basis.setdefault(basis, []).append(entry)
    groups: dict[Basis, list[Entry]] = {}
    # A run whose fingerprints are not known yet joins a group only if no other would fit as well.
    for basis in sorted(by_basis, key=lambda basis: sum(part in ("", None) for part in basis)):
        fitting = [known for known in groups if not _differing([known, basis])]
        groups.setdefault(fitting[0] if len(fitting) == 1 else basis, []).extend(by_basis[basis])
    order = sorted(
        groups,
        key=lambda basis: (
            -len(groups[basis]),
            basis.exclusion in _LEAKY,
            basis.exclusion == "case",
        ),
    )
    return [groups[basis] for basis in order]


def ranked_groups(entries: Sequence[Entry], metric: Metric) -> list[list[Entry]]:
    """Group the runs that have a value of ``metric``, each group best first."""
    valued = [entry for entry in entries if (value := entry.card.known(metric)) == value]
    return [best_first(group, metric) for group in comparable_groups(valued)]


def ranked(entries: Sequence[Entry], metric: Metric) -> list[Entry]:
    """Order all runs as the table does: group by group, then those without a value."""
    leading = [entry for group in ranked_groups(entries, metric) for entry in group]
    placed = {entry.run for entry in leading}
    rest = [entry for entry in entries if entry.run not in placed]
    return leading + sorted(rest, key=lambda entry: entry.card.status == "unreadable")


def differences(entries: Sequence[Entry]) -> list[str]:
    """Name what the runs were not measured alike on, such as ``exclusion level``."""
    return _differing([entry.card.basis for entry in entries])


def group_letter(position: int) -> str:
    return chr(ord("A") + position) if position < 26 else str(position + 1)


def describe(group: Sequence[Entry], aspects: Sequence[str]) -> str:
    """Say what a group was measured on, in the given respects."""
    basis = group[0].card.basis
    phrases = {
        "aggregation level": f"{basis.level} level",
        "label column": f"labels from {basis.label_column}",
        "exclusion level": f"exclusion {basis.exclusion}",
        "queries": f"{basis.query_count or 0:,} queries",
        "reference pool": f"{basis.reference_count or 0:,} references",
    }
    return ", ".join(phrases[aspect] for aspect in aspects)


def _differing(bases: Sequence[Basis]) -> list[str]:
    differing = (
        aspect
        for part, aspect in _ASPECTS.items()
        if len({getattr(basis, part) for basis in bases} - {"", None}) > 1
    )
    return list(dict.fromkeys(differing))
