"""A rule as it is written in ``dashboard.yaml`` and in a link: nested lists and mappings."""

import math
from dataclasses import fields
from typing import Any, Literal, get_args, get_origin

from pathforge_core.formats.documents import parse_yaml
from pathforge_core.formats.path_pattern import path_pattern
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.rule import KEYS, ROLES, Names, Rule
from pathforge_core.model.scope import Pairs

#: The key under which the roles stand.
COLUMNS = "columns"
#: The keys that a user can write.
WRITTEN_KEYS = tuple(key for key in KEYS if key != "problem")

_TYPES: dict[str, Any] = {field.name: field.type for field in fields(Rule)}
_BLANK: tuple[Any, ...] = ("", "~", "null", None, [], {})
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def rule_from(document: Any, unknown: list[str]) -> Rule:
    """Validate a rule whose values are all text. Add the keys that no rule has to ``unknown``."""
    if not isinstance(document, dict) or not isinstance(document.get(COLUMNS) or {}, dict):
        raise refuse(
            "bad-rule", "A rule is not made of keys and values", "Write it like `match: a.csv`."
        )
    items = {**document, **(document.get(COLUMNS) or {})}
    unknown += (key for key in items if key not in (*WRITTEN_KEYS, COLUMNS))
    given = {key: items[key] for key in WRITTEN_KEYS if items.get(key) not in _BLANK}
    rule = Rule(**{key: _parsed(key, value, unknown) for key, value in given.items()})
    for pattern in rule.match:
        path_pattern(pattern)
    return rule


def document_of(rule: Rule) -> dict[str, Any]:
    """The reverse of ``rule_from``."""
    document: dict[str, Any] = {}
    for key, value in rule.without("problem").given().items():
        if key == "runs":
            value = list(map(document_of, value))
        elif _TYPES[key] == Pairs:
            is_plain = key == "split_by" and all(name == column for name, column in value)
            value = [name for name, _ in value] if is_plain else dict(value)
        elif isinstance(value, tuple):
            value = value[0] if key == "match" and len(value) == 1 else list(value)
        (document.setdefault(COLUMNS, {}) if key in ROLES else document)[key] = value
    return document


def rule_from_link(text: str) -> Rule:
    """Read one value of the URL parameter ``files``, or raise ``InputError``."""
    rule = rule_from(parse_yaml(text, as_text=True), unknown := list[str]())
    if unknown or not rule.match:
        raise refuse(
            "unknown-keys", "A rule has an unknown key, or no match", "Correct it.", found=unknown
        )
    return rule


def link_of(rule: Rule) -> str:
    return on_one_line(document_of(rule))


def on_one_line(value: Any) -> str:
    """Write a value as YAML."""
    import yaml

    style: dict[str, Any] = {"default_flow_style": True, "sort_keys": False, "width": math.inf}
    text = yaml.safe_dump([value], allow_unicode=True, **style)
    if len(text.splitlines()) > 1:  # Only double quotes keep a line break on its line.
        text = yaml.safe_dump([value], default_style='"', **style)
    return str(text).strip()[1:-1]


def choices_of(key: str) -> Names:
    """Return the values of a key that is a choice. Any other key has none."""
    kinds = get_args(_TYPES[key])
    if bool in kinds:
        return "true", "false"
    return tuple(name for kind in kinds if get_origin(kind) is Literal for name in get_args(kind))


def is_list(key: str) -> bool:
    return bool(_TYPES[key] == Names)


def _parsed(key: str, value: Any, unknown: list[str]) -> Any:
    items = value if isinstance(value, list) else [value]
    if key == "runs":
        return tuple(rule_from(item, unknown) for item in items)
    if _TYPES[key] == Pairs:
        if key == "split_by" and not isinstance(value, dict):
            value = {name: name for name in _texts(key, items)}
        if not isinstance(value, dict):
            raise _invalid(key, "names with their values, such as {a: b}")
        return tuple(zip(value, _texts(key, list(value.values())), strict=True))
    if is_list(key):
        return _texts(key, items)
    if not isinstance(value, str):
        raise _invalid(key, "one value")
    if not (choices := choices_of(key)):
        return value
    allowed = _FLAGS if "true" in choices else {choice: choice for choice in choices}
    if value.lower() not in allowed:
        raise _invalid(key, " or ".join(choices))
    return allowed[value.lower()]


def _texts(key: str, items: list[Any]) -> Names:
    if not all(isinstance(item, str) for item in items):
        raise _invalid(key, "text, in quotes if it begins with a brace")
    return tuple(items)


def _invalid(key: str, expected: str) -> InputError:
    return refuse(
        "bad-rule-value", f"The value of {key} is not what that key takes", f"Give it {expected}."
    )
