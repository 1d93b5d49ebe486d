"""The layout: the list of rules that says how every file is read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import NamedTuple

from pathforge_core.formats.path_pattern import PathPattern, path_pattern, unescaped
from pathforge_core.model.rule import Rule


class FileRule(NamedTuple):
    """What the rules of a layout say about one file."""

    #: The rules that match it, merged, without their ``match`` and ``settings``.
    rule: Rule
    #: The settings from its path, and those that the rules state.
    settings: dict[str, str]
    #: The pattern that gave the former, if any did.
    pattern: str
    #: The positions of those rules in the layout.
    positions: tuple[int, ...]


@dataclass(frozen=True)
class Layout:
    """A later rule overrides earlier ones key by key, and one that has ``holds`` starts afresh.

    Paths are relative to the folder of ``dashboard.yaml``.

    Examples
    --------
    >>> layout = Layout((Rule(match=("{method}/*.csv",)), Rule(match=("old/*",), label="truth")))
    >>> found = layout.of("old/test.csv")
    >>> found.rule.label, found.settings
    ('truth', {'method': 'old'})
    """

    rules: tuple[Rule, ...] = ()
    _merged: dict[tuple[int, ...], Rule] = field(default_factory=dict, compare=False, repr=False)

    def of(self, path: str) -> FileRule:
        matches = self._matches(path)
        positions = sorted(matches)
        start = max((at for at in positions if self.rules[at].holds), default=0)
        deciding = tuple(at for at in positions if at >= start)
        settings, pattern = dict[str, str](), ""
        for at in deciding:
            if matches[at][1]:
                pattern, settings = matches[at]
            settings = settings | dict(self.rules[at].settings)
        if deciding not in self._merged:
            rules = (replace(self.rules[at], match=(), settings=()) for at in deciding)
            self._merged[deciding] = reduce(lambda weaker, rule: rule.over(weaker), rules, Rule())
        return FileRule(self._merged[deciding], settings, pattern, deciding)

    def unused(self, paths: Iterable[str]) -> list[Rule]:
        """Return the rules that match none of these paths."""
        used = {at for path in paths for at in self._matches(path)}
        return [rule for at, rule in enumerate(self.rules) if at not in used]

    def _matches(self, path: str) -> dict[int, tuple[str, dict[str, str]]]:
        """Return the pattern and its settings, by the position of each rule that matches."""
        paths, patterns = self._index
        alike = paths.get(path.lower(), [])
        # Letter case counts only where it tells two rules apart.
        exact = [pair for pair in alike if pair[1] == path] or alike
        matches = {at: ("", dict[str, str]()) for at, _ in exact}
        for at, pattern in patterns:
            if at not in matches and (settings := pattern.settings(path)) is not None:
                matches[at] = pattern.text, settings
        return matches

    @cached_property
    def _index(self) -> tuple[dict[str, list[tuple[int, str]]], list[tuple[int, PathPattern]]]:
        """Set plain paths apart, of which there may be thousands, so as to look them up."""
        paths: dict[str, list[tuple[int, str]]] = {}
        patterns = []
        for at, rule in enumerate(self.rules):
            for pattern in map(path_pattern, rule.match):
                if len(pattern.pieces) == 1:
                    path = unescaped(pattern.text)
                    paths.setdefault(path.lower(), []).append((at, path))
                else:
                    patterns.append((at, pattern))
        return paths, patterns
