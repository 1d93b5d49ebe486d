"""Turning an edit of one group of files into the rules of a link."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pathforge_core.formats.documents import parse_yaml
from pathforge_core.formats.layout_text import RuleInUse, rule_lines
from pathforge_core.formats.path_pattern import literal, path_pattern
from pathforge_core.formats.rule_documents import document_of, link_of, rule_from, rule_from_link
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.rule import NONE, ROLES, Names, Rule
from pathforge_core.model.scope import Pairs
from pathforge_core.views.blocks.choices import Changes
from pathforge_core.views.shared.linked_layout import PARAMETER

_OF_SAMPLES = ("label", "predicted", "classes", "query", "sample", "set")
_OF_RUNS = ("task", "metric", "show", "among", "run", "baseline", "row")
_OF_SETTINGS = ("where", "rows", "columns", "over", "fit_on", "reference", "of", "column")
#: The parameters that may name what no longer exists once a key has changed, beside _OF_SAMPLES.
_STALE = {
    **dict.fromkeys(("task", "metric", "metrics"), _OF_RUNS),
    **dict.fromkeys(("match", "settings"), _OF_SETTINGS),
    **dict.fromkeys(("holds", "models", "runs", "split_by", "sheet"), _OF_RUNS + _OF_SETTINGS),
}
#: The changes that leave the folder's own layout.
RESET: Changes = dict.fromkeys(
    (PARAMETER, "read", "pattern", *_OF_SAMPLES, *_OF_RUNS, *_OF_SETTINGS)
)


@dataclass(frozen=True)
class Editor:
    """Edits one group. ``linked`` are the values that the parameter ``files`` has so far."""

    group: RuleInUse
    all_paths: Sequence[str]

    @property
    def text(self) -> str:
        """The group's rule as YAML."""
        return "\n".join(rule_lines(self.group._replace(problem=None)))

    def with_text(self, text: str, linked: Sequence[str]) -> Changes:
        """Set the keys in which a text differs from ``text``. A deleted role gets no column."""
        old, new = self.group.rule.without("problem"), rule_from_link(text)
        changed = [key for key, value in new.given().items() if value != getattr(old, key)]
        deleted = {key: NONE * (key in ROLES) for key in old.given() if key not in new.given()}
        return self.with_values(deleted | document_of(new.only(*changed)), linked)

    def with_values(self, values: Mapping[str, Any], linked: Sequence[str]) -> Changes:
        """Set some keys, or raise ``InputError``. A blank value takes an earlier edit back."""
        document = {key: list(x) if isinstance(x, tuple) else x for key, x in values.items()}
        if isinstance(split_by := document.get("split_by"), str):  # A candidate is YAML text.
            document["split_by"] = parse_yaml(split_by, as_text=True)
        edit, rules = rule_from(document, []), list(_valid_rules(linked))
        keys = {*document, *edit.given()}
        if "match" in keys:
            rules = self._with_patterns(rules, edit.match)
        if edit.match and "settings" not in keys:
            edit = replace(edit, settings=self._settings_beside(edit.match))
            keys.add("settings")
        # A rule with ``holds`` discards those before it, and a pattern their settings.
        rules = self._with_keys(rules, edit.only("holds"), keys & {"holds"})
        rules = self._with_keys(rules, edit.without("match", "holds"), keys - {"match", "holds"})
        stale = (*_OF_SAMPLES, *(name for key in keys for name in _STALE.get(key, ())))
        links = [link_of(rule) for rule in sorted(rules, key=_precedence)]
        return {**dict.fromkeys(stale), PARAMETER: links, "path": self.group.paths[0]}

    def _with_keys(self, rules: list[Rule], edit: Rule, keys: Collection[str]) -> list[Rule]:
        """Take the keys out of the group's earlier rules, and add the edit to the last of them."""
        own, kept = set(self.group.paths), list[Rule]()
        for rule in rules:
            rest = rule.without(*keys) if set() < self._paths_of(rule.match) <= own else rule
            if rest.without("match").given() or _has_fields(rest):
                kept.append(rest)
        if not edit.given():
            return kept
        alike = [x for x in kept if _precedence(x) == _precedence(edit)]
        last = next((x for x in reversed(alike) if self._paths_of(x.match) & own), None)
        if last and self._paths_of(last.match) == own:
            return [edit.over(rule) if rule is last else rule for rule in kept]
        return [*kept, replace(edit, match=self._own_patterns())]

    def _with_patterns(self, rules: list[Rule], patterns: Names) -> list[Rule]:
        """Replace the patterns that these make needless, or without any, the group's."""
        own, new = set(self.group.paths), Rule(match=patterns)
        matched = self._paths_of(patterns) if patterns else own
        if patterns and not (_has_fields(new) and matched & own):
            raise refuse(
                "idle-pattern",
                "The pattern takes no setting from the path of any of these files",
                "Write it like {method}/{cohort}/fold_{fold}.csv, with * for any other text.",
                found=self.group.paths[:1],
            )
        plain = (rule for rule in rules if not rule.without("match").given())
        needless = [rule for rule in plain if self._paths_of(rule.match) <= matched]
        return [rule for rule in rules if rule not in needless] + [new] * bool(patterns)

    def _settings_beside(self, patterns: Names) -> Pairs:
        """Return the settings that the group's rule states, less those that the patterns give."""
        parsed = map(path_pattern, patterns)
        found = (pattern.settings(path) or {} for pattern in parsed for path in self.group.paths)
        given = {word for settings in found for word in (*settings, *settings.values())}
        return tuple(pair for pair in self.group.rule.settings if given.isdisjoint(pair))

    def _own_patterns(self) -> Names:
        """Return few patterns that match just the group's files, and give them no settings."""
        own, found = set(self.group.paths), list[str]()
        for pattern in map(path_pattern, self.group.rule.match):
            paths = [path for path in self.group.paths if pattern.settings(path) is not None]
            plain = path_pattern("".join("*" if x[:1] == "{" else x for x in pattern.pieces))
            gaps = range(len(plain.pieces) // 2)
            narrower = sorted(({plain.filled(x, gap) for x in paths} for gap in gaps), key=len)
            fitting = (x for x in ({plain.text}, *narrower) if self._paths_of(tuple(x)) <= own)
            found += sorted(next(fitting, map(literal, paths))) if paths else ()
        return tuple(dict.fromkeys(found))

    def _paths_of(self, patterns: Names) -> set[str]:
        parsed = map(path_pattern, patterns)
        return {path for x in parsed for path in self.all_paths if x.settings(path) is not None}


def _valid_rules(linked: Sequence[str]) -> Iterator[Rule]:
    for text in linked:
        with suppress(InputError):  # The page has warned of it.
            yield rule_from_link(text)


def _has_fields(rule: Rule) -> bool:
    return any(path_pattern(pattern).has_fields for pattern in rule.match)


def _precedence(rule: Rule) -> int:
    return 0 if rule.holds else 1 if _has_fields(rule) else 2
