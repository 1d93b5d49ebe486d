"""x"""

from collections.abc import Iterable, Sequence

from pathforge_core.model.problem import Problem
from pathforge_core.model.scope import Pairs
from pathforge_core.model.text import count


def grouped(labels: Sequence[str], groups: Pairs) -> tuple[tuple[str, ...], list[int]]:
    """Return the groups, and each label's index in them. An unmapped label is its own group."""
    mapped = dict(groups)
    names = [mapped.get(label, label) for label in labels]
    places = {name: at for at, name in enumerate(dict.fromkeys(names))}
    return tuple(places), [places[name] for name in names]


def unmapped(labels: Iterable[str], groups: Pairs) -> list[Problem]:
    """Name the labels that are neither in the map nor one of its groups."""
    mapped = {name for pair in groups for name in pair}
    lacking = [label for label in labels if label not in mapped]
    cause = f"The class map lacks {count(len(lacking), 'class')}, and so leaves them as they are"
    problem = Problem(
        cause, "Add those that belong in a group.", "warning", detail=", ".join(lacking)
    )
    return [problem] if groups and lacking else []
