"""Telling spare copies, such as ``fold_1 (copy).csv``, from the results beside them."""

import re
from collections.abc import Collection, Iterator

from pathforge_core.tasks.paths import has_repeat

#: What file managers, Jupyter and synchronising services add to the name of a duplicate.
_DUPLICATE = re.compile(
    r"copy of | ?- ?copy ?(\([0-9]+\)|[0-9]+)?| copy( [0-9]+)?| \([^()]*copy[^()]*\)", re.IGNORECASE
)
#: What may as well name another model, and so marks a copy only of a fold or a seed.
_SPARE = re.compile(
    r" ?\([0-9]+\)| [0-9]+|[_. -]+(old|bak|backup|orig|original|copy|prev|tmp)[_ -]?[0-9]*",
    re.IGNORECASE,
)
_ADDITION = re.compile(r"[_. (-]")


def originals_of(paths: Collection[str]) -> dict[str, str]:
    """Return, for each path that is a copy of another among ``paths``, that other one.

    A copy's path is its original's with some text added to one name. That text is either known to
    mark copies, or it follows a space in a single fold, as "copy" does in any other language.
    """
    known = set(paths)
    additions = [found for path in known for found in _additions(path, known)]
    folds: dict[str, set[str]] = {}
    for _, _, text, name in additions:
        folds.setdefault(text, set()).add(name)
    return {
        path: original
        for path, original, text, name in sorted(additions)
        if _DUPLICATE.fullmatch(text)
        or (name and _SPARE.fullmatch(text))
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
