"""Writing few rules, with patterns that also fit later runs, for what was inferred of each file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pathforge_core.formats.layout import Layout
from pathforge_core.formats.path_pattern import PathPattern, literal, path_pattern
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import Rule
from pathforge_core.model.scope import Pairs
from pathforge_core.model.settings import is_repeat

#: A pattern, the settings that it does not give, and the rest of a rule.
_Key = tuple[str, Pairs, Rule]
#: A pattern that has exceptions is replaced by up to this many that have none.
_FEW_PATTERNS = 3


class Inferred(NamedTuple):
    """All that was inferred of one file."""

    rule: Rule
    settings: Mapping[str, str]
    #: A pattern that is likely to give those settings, or else blank.
    template: str = ""


def layout_of(files: Mapping[str, Inferred], others: Collection[str]) -> Layout:
    """Return a layout that says just that of each path, and nothing of the ``others``."""
    groups: dict[_Key, list[str]] = {}
    for path, each in sorted(files.items()):
        groups.setdefault(_key(path, each, _templates(path, each)), []).append(path)
    narrowed: dict[_Key, list[str]] = {}
    # A rule may match the files of smaller groups, because their rules come after it.
    earlier = set(others)
    for key, paths in sorted(groups.items(), key=lambda group: -len(group[1])):
        for narrow, own in _narrowed(key, paths, files, earlier).items():
            narrowed.setdefault(narrow, []).extend(own)
        earlier.update(paths)
    rules: list[Rule] = []
    for pattern, settings, rule in narrowed:
        if rules and replace(rules[-1], match=()) == replace(rule, settings=settings):
            rules[-1] = replace(rules[-1], match=(*rules[-1].match, pattern))
        else:
            rules.append(replace(rule, match=(pattern,), settings=settings))
    # Patterns ignore letter case, so paths that differ only in that need a rule each.
    layout = Layout(tuple(rules))
    twins = Counter(map(str.lower, files))
    for path, each in sorted(files.items()):
        if twins[path.lower()] > 1 or layout.of(path)[:2] != each[:2]:
            rules.append(
                replace(each.rule, match=(literal(path),), settings=(*each.settings.items(),))
            )
    return Layout(tuple(rules))


def _templates(path: str, inferred: Inferred) -> Iterator[str]:
    """Yield ever narrower patterns. In the last, no field is left that gives a wrong setting."""
    if not inferred.template:
        *folders, name = path.split("/")
        yield "*/" * len(folders) + re.sub("(?<![#0-9])[0-9]+", "*", literal(name))
        return
    yield inferred.template
    with suppress(InputError):
        pattern = path_pattern(inferred.template)
        found = pattern.settings(path) or {}

        wrong = {name for name in found if found[name] != inferred.settings.get(name)}

        def around_the_value(name: str, text: str) -> str:
            return literal(text).replace(inferred.settings.get(name) or text, f"{{{name}}}", 1)

        def with_the_value(name: str, text: str) -> str:
            return literal(inferred.settings.get(name) or text)

        for rewrite in (around_the_value, with_the_value, lambda _, text: literal(text)):
            yield pattern.rewritten(path, wrong, rewrite)


def _key(path: str, inferred: Inferred, templates: Iterator[str] | Sequence[str]) -> _Key:
    """Take the first pattern that gives no wrong setting, and else the path itself."""
    for template in templates:
        with suppress(InputError):
            found = path_pattern(template).settings(path)
            if found is not None and found.items() <= inferred.settings.items():
                rest = (pair for pair in inferred.settings.items() if pair[0] not in found)
                return template, tuple(rest), inferred.rule
    return literal(path), tuple(inferred.settings.items()), inferred.rule


def _narrowed(
    key: _Key, paths: Sequence[str], files: Mapping[str, Inferred], earlier: Collection[str]
) -> dict[_Key, list[str]]:
    """Fill in the gap of a pattern that best sets its paths apart from others that it matches."""
    pattern, own = path_pattern(key[0]), set(paths)
    texts: dict[str, str] = {}
    if len(paths) > 1 or pattern.has_fields:
        rivals = [x for x in {*files, *earlier} - own if pattern.settings(x) is not None]
        if not rivals:
            return {key: list(paths)}
        gaps = range(len(pattern.pieces) // 2)
        options = [{path: pattern.filled(path, gap) for path in paths} for gap in gaps]
        options.append({path: _with_only_repeats(pattern, path) for path in paths})
        options.sort(key=lambda each: len(set(each.values())))
        texts = next((each for each in options if _match_none(set(each.values()), rivals)), {})
        is_few = 0 < len(set(texts.values())) <= _FEW_PATTERNS
        if not is_few and not any(path in earlier for path in rivals):
            return {key: list(paths)}
    groups: dict[_Key, list[str]] = {}
    for path in paths:
        groups.setdefault(_key(path, files[path], [texts[path]] if texts else ()), []).append(path)
    return groups


def _with_only_repeats(pattern: PathPattern, path: str) -> str:
    others = {
        name for name, text in (pattern.settings(path) or {}).items() if not is_repeat(name, text)
    }
    return pattern.rewritten(path, others, lambda _, text: literal(text))


def _match_none(patterns: Collection[str], paths: Sequence[str]) -> bool:
    return all(path_pattern(each).settings(path) is None for each in patterns for path in paths)
