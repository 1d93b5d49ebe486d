"""How names are ordered, counted and recognised as the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

_CANDIDATES_NAMED = 30
_DIGITS = re.compile(r"([0-9]{1,18})")
_DECIMAL = re.compile(r"\+?(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?")
_SEPARATORS = re.compile(r"[\s_-]+")
_SPACING = re.compile(r" (?:(?<!\d )|(?!\d))")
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


def normalize_name(name: str) -> str:
    """Normalise a name's case and separators: ``" True Label"`` is ``true_label``."""
    return _SEPARATORS.sub("_", name.strip().casefold())


def as_number(name: str) -> str | None:
    """Spell a decimal number in one way (``001`` and ``1.0`` are ``1``), or return None."""
    if not (match := _DECIMAL.fullmatch(name)):
        return None
    sign, whole, fraction = match.groups()
    return f"{sign}{whole}.{fraction}" if fraction else f"{sign}{whole}"


def name_key(name: str) -> str:
    """Drop a name's case, spacing and invisible characters. Digits that are apart stay apart."""
    return _SPACING.sub("", " ".join(_visible_form(name).casefold().split()))


def name_keys(names: Sequence[str]) -> list[str]:
    """Apply ``name_key`` to each name, and to plain ASCII names in one call."""
    text = "\0".join(names)
    if text.isascii() and text.count("\0") == len(names) - 1:
        return name_key(text).split("\0")
    keys = {name: name_key(name) for name in set(names)}
    return list(map(keys.__getitem__, names))


def one_spelling(names: list[str], kept_apart: Iterable[str] = ()) -> list[str]:
    """Give the names that differ only in case or spacing their most common spelling.

    Names stay as they are if ``kept_apart`` has them in several spellings.
    """
    # Most ids are in one case and have no spaces, which is quicker to check than their keys are.
    text = "".join(names)
    if text.isascii() and text in (text.lower(), text.upper()) and text.split() == [text]:
        return names
    keys = name_keys(distinct := list(dict.fromkeys(names)))
    if len(set(keys)) == len(keys):
        return names
    times, apart = Counter(names), Counter(name_keys(list(set(kept_apart))))
    usual: dict[str, str] = {}
    pairs = sorted(zip(distinct, keys, strict=True), key=lambda pair: -times[pair[0]])
    spellings = {
        name: name if apart[key] > 1 else usual.setdefault(key, name) for name, key in pairs
    }
    return list(map(spellings.__getitem__, names))


def shared_spellings(runs: Iterable[Iterable[str]]) -> dict[str, str]:
    """Map the names of several runs to one spelling, except those that some run tells apart."""
    lists = list(map(list, runs))
    pairs = (pair for own in lists for pair in zip(own, one_spelling(own), strict=True))
    apart = [name for pair in pairs if pair[0] != pair[1] for name in pair]
    names = [name for own in lists for name in own]
    return dict(zip(names, one_spelling(names, kept_apart=apart), strict=True))


def match_names(wanted: Sequence[str], known: Sequence[str]) -> list[int]:
    """Find each wanted name in ``known``, or give -1.

    A name matches as typed, or else the only one that is the same number or that differs only in
    case or spacing.
    """
    exact = dict(zip(known, range(len(known)), strict=True))
    matches = [exact.get(name, -1) for name in wanted]
    if -1 not in matches:
        return matches
    alike: dict[str, int] = {}
    for position, key in enumerate(_matching_keys(known)):
        alike[key] = -1 if key in alike else position
    pairs = zip(matches, _matching_keys(wanted), strict=True)
    return [position if position >= 0 else alike.get(key, -1) for position, key in pairs]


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


def name_list(names: Iterable[str]) -> str:
    """Join the names of candidate columns, with a generous limit because the user must pick one."""
    names = list(names)
    more = ", ..." if len(names) > _CANDIDATES_NAMED else ""
    return ", ".join(names[:_CANDIDATES_NAMED]) + more or "none"


def plural(noun: str) -> str:
    if noun.endswith("y"):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith("s") else f"{noun}s"


def _matching_keys(names: Sequence[str]) -> list[str]:
    return [as_number(key) or key for key in name_keys(names)]


def _normalised(name: str) -> str:
    """Drop stray punctuation, but keep that of ``HER2-``, ``-1`` and ``1.5``."""
    if not name.isalnum() or not name.isascii():
        name = _MARKUP.sub("", name) or name
        spaced = _BETWEEN_DIGITS.sub("-", _visible_form(name))
        name = _STRAY.sub(r"\1", spaced) or name
    return as_number(name) or name.casefold()


def _visible_form(name: str) -> str:
    """Compose accents, make dashes plain, and drop what is invisible, as a zero-width space is."""
    if name.isascii():
        return name
    composed = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", name))
    return "".join(each for each in composed if unicodedata.category(each) != "Cf")
