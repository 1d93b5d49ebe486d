"""A pattern such as ``{method}/{cohort}/fold_{fold}.csv``, which reads settings from a path."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Self

from pathforge_core.formats import limits
from pathforge_core.model.problem import refuse

_GAP = re.compile(r"(\{[^{}/]*\}|\*+)")
_EXAMPLE = "Write it like {method}/{cohort}/fold_{fold}.csv, with * for text that says nothing."


@dataclass(frozen=True, slots=True)
class PathPattern:
    """A case-insensitive pattern. Each field matches as little as possible, and never a slash."""

    text: str
    #: Literal text, alternating with fields and wildcards.
    pieces: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> Self:
        limits.at_most(limits.PATTERN_LENGTH, len(text), "characters in the pattern")
        pieces = _GAP.split(text.strip().replace("\\", "/").removeprefix("./"))
        literals, gaps = pieces[::2], pieces[1::2]
        if any(brace in literal for literal in literals for brace in "{}"):
            raise refuse("A brace in the pattern has no partner", _EXAMPLE)
        if not (names := list(filter(_is_field, gaps))) or not all(map(_name, names)):
            raise refuse("The pattern needs a setting's name in each pair of braces", _EXAMPLE)
        if "" in literals[1:-1]:
            raise refuse("Two fields of the pattern have nothing between them", _EXAMPLE)
        return cls(text.strip(), tuple(pieces))

    def settings(self, path: str) -> dict[str, str] | None:
        """Return the settings in a path, or None if it does not match.

        Repeated fields are joined.
        """
        if (values := self._fill(path)) is None:
            return None
        values_by_name: dict[str, list[str]] = {}
        for gap, value in zip(self.pieces[1::2], values, strict=True):
            if _is_field(gap):
                values_by_name.setdefault(_name(gap), []).append(value)
        return {name: "/".join(dict.fromkeys(each)) for name, each in values_by_name.items()}

    def _fill(self, path: str) -> tuple[str, ...] | None:
        """Match by memoised search.

        A regular expression could backtrack exponentially on many fields.
        """

        @cache
        def rest(piece: int, start: int) -> tuple[str, ...] | None:
            literal = self.pieces[piece]
            if path[start : (start := start + len(literal))].lower() != literal.lower():
                return None
            if piece + 1 == len(self.pieces):
                return () if start == len(path) else None
            last = f"{path}/".find("/", start)
            for end in range(start + _is_field(self.pieces[piece + 1]), last + 1):
                if (later := rest(piece + 2, end)) is not None:
                    return path[start:end], *later
            return None

        return rest(0, 0)


def _is_field(gap: str) -> bool:
    return gap.startswith("{")


def _name(field: str) -> str:
    return field[1:-1].strip()
