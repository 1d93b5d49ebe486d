"""Names that are used as typed, but may not be what the user meant."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.text import look_alikes, means_missing


def name_doubts(names: Collection[str], noun: str, file: Path | str = "") -> list[Problem]:
    """Check a column's distinct values. ``noun`` says what each is, such as ``label``."""
    problems = []
    if alike := look_alikes(names):
        cause = f"Some {noun}s differ only in case, spacing or punctuation, and are kept apart"
        warning = warn(cause, f"Spell them alike if they are one {noun}.", file=file, found=alike)
        # The first group is given in full, as the difference may be a long name's last letter.
        problems.append(replace(warning, examples=(alike[0], *warning.examples[1:])))
    if words := list(filter(means_missing, names)):
        cause = f"A word that often means 'missing' counts as one {noun}"
        problems.append(
            warn(cause, "Leave the cell blank if it is missing.", file=file, found=words)
        )
    return problems
