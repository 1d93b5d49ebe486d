"""How names are ordered, counted and recognised as the same."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_DIGITS = re.compile(r"([0-9]{1,18})")
_DECIMAL = re.compile(r"\+?(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?")
_SEPARATORS = re.compile(r"[\s_-]+")
_MARK = r"""[\s_.,;:!?*'"`()\[\]{}/\\|\u2018-\u201f\u3001\u3002]"""
_LETTER = r"[^\W\d_]"
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[\s_-]+(?=\d)")
#: What copying from a terminal, a web page or a fixed-width export leaves behind.
_MARKUP = re.compile(r"\x1b\[[0-9;]*m|</?[a-z]+>|&nbsp;|\x00")
_STRAY = re.compile(
    rf"""
    ( (?<=\d) {_MARK}+ (?=\d) | (?<!\w) [.,] (?=\d) )         # Part of a number, which is kept.
    | (?<={_LETTER}) - (?=\w) | (?<![^\w\s]) -\s* (?={_LETTER}{{3}})  # A hyphen, not a sign,
    | (?<=\w) - (?={_LETTER}) | (?<=[a-z]{{3}}) \s*-+$            # nor one that trails a word.
    | {_MARK}
    """,
    re.VERBOSE,
)


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort ``class 2`` before ``class 10``."""
    pieces = _DIGITS.split(name.casefold())
    return [int(part) if odd % 2 else part for odd, part in enumerate(pieces)], name


def folded(name: str) -> str:
    """Normalise a name's case and separators: ``" True Label"`` is ``true_label``."""
    return _SEPARATORS.sub("_", name.strip().casefold())


def as_number(name: str) -> str | None:
    """Spell a decimal number in one way (``001`` and ``1.0`` are ``1``), or return None."""
    if not (match := _DECIMAL.fullmatch(name)):
        return None
    sign, whole, fraction = match.groups()
    return f"{sign}{whole}.{fraction}" if fraction else f"{sign}{whole}"


def positions_by_number(names: Iterable[str]) -> dict[str, int]:
    """Map each number that exactly one of ``names`` spells to that name's position."""
    matches: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if (number := as_number(name)) is not None:
            matches.setdefault(number, []).append(position)
    return {number: positions[0] for number, positions in matches.items() if len(positions) == 1}


def match_names(wanted: Sequence[str], known: Sequence[str]) -> list[int]:
    """Find each wanted name in ``known``: as typed, else as the same number, else -1."""
    exact = dict(zip(known, range(len(known)), strict=True))
    matches = [exact.get(name, -1) for name in wanted]
    if -1 not in matches:
        return matches
    numbered = positions_by_number(known)
    return [
        position if position >= 0 else numbered.get(as_number(name) or "", -1)
        for name, position in zip(wanted, matches, strict=True)
    ]


def look_alikes(names: Iterable[str]) -> list[str]:
    """Describe the groups of names that differ only in case, spacing, punctuation or zeros."""
    distinct = list(dict.fromkeys(names))
    keys = list(map(_normalised, distinct))
    if len(set(keys)) == len(keys):
        return []
    groups: dict[str, list[str]] = {}
    for key, name in zip(keys, distinct, strict=True):
        groups.setdefault(key, []).append(name)
    return [" / ".join(map(ascii, group)) for group in groups.values() if len(group) > 1]


def means_missing(name: str) -> bool:
    """Say whether R, pandas or a spreadsheet writes this word for a missing value."""
    return name.lower() in ("na", "nan", "n/a", "#n/a", "<na>", "null")


def count(number: int, noun: str) -> str:
    """Write ``1 query`` or ``1,200 queries``."""
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def plural(noun: str) -> str:
    if noun.endswith("y"):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith("s") else f"{noun}s"


def _normalised(name: str) -> str:
    """Drop stray punctuation, but keep that of ``HER2-``, ``-1`` and ``1.5``."""
    if not name.isalnum() or not name.isascii():
        name = _MARKUP.sub("", name) or name
        spaced = _BETWEEN_DIGITS.sub("-", name if name.isascii() else _visible_form(name))
        name = _STRAY.sub(r"\1", spaced) or name
    return as_number(name) or name.casefold()


def _visible_form(name: str) -> str:
    """Compose accents, make dashes plain, and drop what is invisible, as a zero-width space is."""
    composed = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", name))
    return "".join(each for each in composed if unicodedata.category(each) != "Cf")
