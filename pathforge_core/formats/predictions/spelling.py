"""Matching class names across the different spellings that tools and people use."""

import re
from collections.abc import Callable, Iterable, Sequence

from pathforge_core.model.text import as_number, means_missing, normalize_name

#: How pandas and ``numpy.savetxt`` write a whole number.
_WHOLE_FLOAT = re.compile(r"-?[0-9]+[.,]0+|-?[0-9]\.[0-9]{6,}e\+[0-9]{2}")
_AS_DIGITS = {"false": "0", "true": "1"}


def tidy_labels(labels: Sequence[str]) -> list[str]:
    """Normalise numeric labels, so that ``3.0`` becomes ``3``."""
    tidied = {label: _tidy(label) for label in set(labels)}
    return list(map(tidied.__getitem__, labels))


def classes_in(labels: Iterable[str]) -> set[str]:
    """Return the distinct labels, tidied, less the blank and words such as NA."""
    return {_tidy(label) for label in set(labels) if label and not means_missing(label)}


def as_digit(label: str) -> str:
    """Spell False and True as 0 and 1."""
    return _AS_DIGITS.get(label.lower(), label)


class Vocabulary:
    """A set of labels that can be matched to differently spelled names."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.labels = [label for label in dict.fromkeys(labels) if label]
        self._indexes: dict[Callable[[str], str], dict[str, list[str]]] = {}

    def pair(self, names: Sequence[str]) -> dict[int, str]:
        """Map the position of each name to its one matching label, exact spellings first."""
        paired: dict[int, str] = {}
        for of_label, of_name in _SPELLINGS:
            if len(paired) in (len(names), len(self.labels)):
                break
            if of_label not in self._indexes:
                self._indexes[of_label] = _index(self.labels, of_label)
            taken, claims = set(paired.values()), dict[str, list[int]]()
            for position, name in enumerate(names):
                if position not in paired:
                    claims.setdefault(of_name(name), []).append(position)
            for key, positions in claims.items():
                free = [each for each in self._indexes[of_label].get(key, ()) if each not in taken]
                if key and len(free) == len(positions) == 1:
                    paired[positions[0]] = free[0]
        return paired


def _tidy(label: str) -> str:
    if as_number(plain := label.replace("−", "-")):
        label = plain
    if not _WHOLE_FLOAT.fullmatch(label):
        return label
    if "e" not in label:
        return re.split("[.,]", label)[0]
    return str(int(number)) if (number := float(label)).is_integer() else label


def _index(labels: list[str], spell: Callable[[str], str]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for label in labels:
        index.setdefault(spell(label), []).append(label)
    return index


def _number(name: str) -> str:
    return as_number(as_digit(name)) or ""


def _as_in_r(label: str) -> str:
    """Do as R's ``make.names`` does to a column's name."""
    start = "" if re.match(r"[^\W\d_]|\.(?!\d)", label) else "X"
    return (start + re.sub(r"[^\w.]", ".", label)).casefold()


def _letters(name: str) -> str:
    """Keep only letters and digits.

    Numbers give "", so that -1 never matches 1, nor 1.5 match 15.
    """
    return "" if as_number(name) else "".join(filter(str.isalnum, name.casefold()))


def _words(name: str) -> str:
    return "" if as_number(name) else normalize_name(name)


#: Pairs of functions that normalise a label and a name for comparison, strictest first.
_SPELLINGS: tuple[tuple[Callable[[str], str], Callable[[str], str]], ...] = (
    (str, str),
    (_words, _words),
    (_number, _number),
    (_as_in_r, str.casefold),
    (_letters, _letters),
)
