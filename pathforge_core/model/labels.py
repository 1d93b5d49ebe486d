"""Names of labels: those that mean "none", those that look mistyped, and their groups."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.scope import Pairs
from pathforge_core.model.text import count, look_alikes, means_missing

#: As a true label that is never predicted: "leave this row out", as in PyTorch or Weka.
NO_CLASS = frozenset(("-1", "-99", "-100", "-999", "-9999", "?", "-", "unlabeled", "unlabelled"))
#: As a prediction that is never the true label: "no prediction".
NO_ANSWER = frozenset(("-1", "?", "-", "none", "unknown", "uncertain", "unclassified")) | {
    *("-99", "-999", "-9999"),
    "abstain",
    "abstained",
    "reject",
    "rejected",
}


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
        "unmapped-classes",
        cause,
        "Add those that belong in a group.",
        "warning",
        detail=", ".join(lacking),
    )
    return [problem] if groups and lacking else []


def name_doubts(names: Collection[str], noun: str, file: Path | str = "") -> list[Problem]:
    """Check a column's distinct values. ``noun`` says what each is, such as ``label``."""
    problems = []
    if alike := look_alikes(names):
        cause = f"Some {noun}s differ only in case, spacing or punctuation, and are kept apart"
        warning = warn(
            "look-alikes",
            cause,
            f"Spell them alike if they are one {noun}.",
            file=file,
            found=alike,
        )
        # The first group is given in full, as the difference may be a long name's last letter.
        problems.append(replace(warning, examples=(alike[0], *warning.examples[1:])))
    if words := list(filter(means_missing, names)):
        cause = f"A word that often means 'missing' counts as one {noun}"
        problems.append(
            warn(
                "missing-as-name",
                cause,
                "Leave the cell blank if it is missing.",
                file=file,
                found=words,
            )
        )
    return problems
