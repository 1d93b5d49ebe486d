"""Detecting duplicates, such as ``fold_1 (copy).csv``, among result files."""

import re
from collections.abc import Collection, Iterator

from pathforge_core.inference.path_marks import has_repeat

#: What file managers, Jupyter and synchronising services add to the name of a duplicate.
_DUPLICATE = re.compile(
    r"copy of | ?- ?copy ?(\([0-9]+\)|[0-9]+)?| copy( [0-9]+)?| \([^()]*copy[^()]*\)", re.IGNORECASE
)
#: Suffixes that could also name another model, and so mark a copy only of a fold or a seed.
_AMBIGUOUS_SUFFIX = re.compile(
    r" ?\([0-9]+\)| [0-9]+|[_. -]+(old|bak|backup|orig|original|copy|prev|tmp)[_ -]?[0-9]*",
    re.IGNORECASE,
)
_ADDITION = re.compile(r"[_. (-]")


def originals_of(paths: Collection[str]) -> dict[str, str]:
    """Map each path that is a copy of another in ``paths`` to its original.

    A copy's path is the original's with text added to one component. That text must be a known
    marker of copies, or follow a space in just one fold, which covers "copy" in other
    languages.
    """
    known = set(paths)
    additions = [addition for path in known for addition in _additions(path, known)]
    folds: dict[str, set[str]] = {}
    for _, _, text, name in additions:
        folds.setdefault(text, set()).add(name)
    return {
        path: original
        for path, original, text, name in sorted(additions)
        if _DUPLICATE.fullmatch(text)
        or (name and _AMBIGUOUS_SUFFIX.fullmatch(text))
        or (name and text.startswith(" ") and len(folds[text]) == 1)
    }


def _additions(path: str, known: set[str]) -> Iterator[tuple[str, str, str, str]]:
    """Yield the path, its original, the added text, and the fold or seed at or above that text."""
    names = path.split("/")
    for position, name in enumerate(names):
        stem, dot, suffix = name.rpartition(".")
        if position < len(names) - 1 or not dot:
            stem, dot, suffix = name, "", ""
        splits = [(stem[: at.start()], stem[at.start() :]) for at in _ADDITION.finditer(stem)]
        for rest, text in (*splits, (stem[len("copy of ") :], stem[: len("copy of ")])):
            above = [*names[:position], rest + dot + suffix]
            if (original := "/".join([*above, *names[position + 1 :]])) in known:
                repeats = (each for each in above if has_repeat(f"{each}/"))
                yield path, original, text, "/".join(repeats)
