"""Recognising ids by their column's name, by how few people share a value, and within text."""

import re
from collections.abc import Collection

import numpy as np

from pathforge_core.formats.ifcb.names import BIN
from pathforge_core.model.arrays import Ints
from pathforge_core.model.text import normalize_name
from pathforge_core.model.vocabulary import CASE, ID, IMAGE, PATIENT

HIDDEN = "(hidden)"

_KNOWN_NAMES = frozenset((*ID, *PATIENT, *CASE, *IMAGE))
_OWNER = (
    "(patient|pat|pt|subject|subj|participant|person|donor|individual|submitter"
    "|case|slide|wsi|sample|specimen|accession)s?"
)
_TAG = "(u?u?ids?|identifier|no|nr|num|number|name|code|barcode|key)"
_ID_NAME = re.compile(rf"{_OWNER}|(.*[_.])?({_OWNER}[_.]?{_TAG}|mrn|pid|uu?id|barcode)")
_WORD = re.compile(r"[^\W_]+|[^\w\s]")
#: The start of a relative path that climbs out of the opened folder, and then into others.
_OUTER_FOLDERS = re.compile(r"(?:\.\.[/\\])++(?:[^/\\:]+[/\\])+")
#: An id is looked for in up to this many words and marks in a row.
_LONGEST_ID = 24
#: Fewer values than this can each have one owner by chance.
_MIN_DISTINCT_VALUES = 5
#: A shorter number may as well be a class, a grade or a year.
_MIN_ID_DIGITS = 5


def names_ids(column: str) -> bool:
    """Say whether a column so called holds ids: ``PatientID`` does, and ``class_id`` does not."""
    name = normalize_name(column)
    return name in _KNOWN_NAMES or bool(_ID_NAME.fullmatch(name))


def is_identifying(values: Ints, owners: Ints) -> bool:
    """Say whether nearly every value has only one owner. Negative codes are blanks."""
    pairs = np.unique(np.column_stack([values, owners])[values >= 0], axis=0)
    _, owner_counts = np.unique(pairs[:, 0], return_counts=True)
    return len(owner_counts) >= _MIN_DISTINCT_VALUES and bool((owner_counts == 1).mean() >= 0.9)


def holds_id(text: str, ids: Collection[str]) -> bool:
    return any(_places(text, ids))


def ids_in(text: str, ids: Collection[str]) -> list[str]:
    return [text[start:end] for start, end in _places(text, ids)]


def without_ids(text: str, ids: Collection[str]) -> str:
    pieces, done = [], 0
    for start, end in _places(text, ids):
        if start >= done:
            pieces += [text[done:start], HIDDEN]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def without_outer_folders(text: str) -> str:
    """Shorten ``../../home/ada/sheet.csv`` to ``.../sheet.csv``, as such folders name people."""
    return _OUTER_FOLDERS.sub(".../", text)


def _places(text: str, ids: Collection[str]) -> list[tuple[int, int]]:
    """Return the spans of the unambiguous ids that occur in ``text`` as whole words.

    A bin's name is recognised by its form, so it is found even if none of its files could be read.
    """
    places = [match.span() for match in BIN.finditer(text)]
    words = [match.span() for match in _WORD.finditer(text)]
    for first, (start, _) in enumerate(words):
        for _, end in words[first : first + _LONGEST_ID]:
            if (candidate := text[start:end]) in ids and _is_distinctive(candidate):
                places.append((start, end))
    return sorted(places)


def _is_distinctive(name: str) -> bool:
    """Accept ``P007``, but not ``3`` or ``unknown``, which could also be labels."""
    digits = sum(map(str.isdigit, name))
    return digits >= (1 if any(map(str.isalpha, name)) else _MIN_ID_DIGITS)
