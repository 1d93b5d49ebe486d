"""A pattern such as ``{method}/{cohort}/fold_{fold}.csv``, which reads settings from a path."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pathforge_core.formats import limits
from pathforge_core.model.problem import refuse
from pathforge_core.model.settings import is_repeat

#: The pattern that matches every path.
EVERYTHING = "**"

_GAP = re.compile(r"(\{(?!#[0-9]{1,4}\})[^{}/]*\}|\*+)")
#: A character that would mean something in a pattern, by its code, as ``{#42}`` for a star.
_ESCAPE = re.compile(r"\{#([0-9]{1,4})\}")
_EXAMPLE = "Write it like {method}/{cohort}/fold_{fold}.csv, with * for text that says nothing."
#: Each place where matching may have to go back multiplies its time by the length of the path.
_MAX_BACKTRACKING = 3


@dataclass(frozen=True)
class PathPattern:
    """A case-insensitive pattern. Each gap matches as little as it can; only ``**`` a slash."""

    text: str
    #: Literal text, alternating with gaps, which are fields and wildcards.
    pieces: tuple[str, ...]

    @property
    def has_fields(self) -> bool:
        return any(map(_field_name, self.pieces[1::2]))

    def settings(self, path: str) -> dict[str, str] | None:
        """Return the settings in a path, or None if it does not match.

        The values of a repeated field are joined, and a fold's or seed's leading zeros dropped.
        """
        if not (match := self._expression.fullmatch(path)):
            return None
        values: dict[str, dict[str, None]] = {}
        for name, text in zip(map(_field_name, self.pieces[1::2]), match.groups(), strict=True):
            if name:
                is_number = text.isdecimal() and is_repeat(name, text)
                values.setdefault(name, {})[(text.lstrip("0") or "0") if is_number else text] = None
        return {name: "/".join(each) for name, each in values.items()}

    def rewritten(
        self, path: str, names: Container[str], rewrite: Callable[[str, str], str]
    ) -> str:
        """Replace some fields by ``rewrite(name, text)``, with the text that it has in ``path``."""
        if not (match := self._expression.fullmatch(path)):
            return literal(path)
        pieces = list(self.pieces)
        pieces[1::2] = (
            rewrite(name, text) if (name := _field_name(gap)) in names else gap
            for gap, text in zip(pieces[1::2], match.groups(), strict=True)
        )
        return "".join(pieces)

    def filled(self, path: str, gap: int) -> str:
        """Replace one gap, counted from 0, by the text that it has in a matching path.

        A field that is repeated is replaced everywhere, as its parts make one value.
        """
        if name := _field_name(self.pieces[2 * gap + 1]):
            return self.rewritten(path, [name], lambda _, text: literal(text))
        pieces, match = list(self.pieces), self._expression.fullmatch(path)
        pieces[2 * gap + 1] = literal(match[gap + 1]) if match else pieces[2 * gap + 1]
        return "".join(pieces)

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        gaps, expression = self.pieces[1::2], re.escape(unescaped(self.pieces[0]))
        for at, (gap, text) in enumerate(zip(gaps, self.pieces[2::2], strict=True)):
            content = "[^/]+?" if _field_name(gap) else ".*?" if _is_deep(gap) else "[^/]*?"
            piece = f"({content}){re.escape(unescaped(text))}"
            # As in fnmatch, the first place of a text is as good as any later one.
            is_settled = at + 1 < len(gaps) and not _may_go_back(gap, gaps[at + 1])
            expression += f"(?>{piece})" if is_settled else piece
        return re.compile(expression, re.IGNORECASE | re.DOTALL)


@lru_cache(4096)
def path_pattern(text: str) -> PathPattern:
    """Parse a pattern, or raise ``InputError``."""
    pieces = _GAP.split(text := text.strip().replace("\\", "/").removeprefix("./"))
    literals, gaps = pieces[::2], pieces[1::2]
    limits.at_most(limits.PATTERN_LENGTH, len(text) if gaps else 0, "characters in the pattern")
    if any(brace in _ESCAPE.sub("", each) for each in literals for brace in "{}"):
        raise refuse("bad-pattern", "A brace in the pattern has no partner", _EXAMPLE)
    if any(gap.startswith("{") and not _field_name(gap) for gap in gaps):
        raise refuse(
            "bad-pattern", "The pattern needs a setting's name in each pair of braces", _EXAMPLE
        )
    if "" in literals[1:-1]:
        raise refuse("bad-pattern", "Two fields of the pattern have nothing between them", _EXAMPLE)
    limits.at_most(_MAX_BACKTRACKING, sum(map(_may_go_back, gaps, gaps[1:])), "** before fields")
    return PathPattern(text, tuple(pieces))


def literal(text: str) -> str:
    """Return the pattern that matches just this text."""
    return re.sub(r"[{}*\\]|^\s|\s$", lambda match: f"{{#{ord(match[0])}}}", text)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1])), text)


def _field_name(gap: str) -> str:
    return gap[1:-1].strip() if gap.startswith("{") else ""


def _is_deep(gap: str) -> bool:
    return gap.startswith(EVERYTHING)


def _may_go_back(gap: str, following: str) -> bool:
    return _is_deep(gap) and not _is_deep(following)
