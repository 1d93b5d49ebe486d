"""Writing a layout as the text of ``dashboard.yaml``."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pathforge_core.formats.dashboard_file import VERSION
from pathforge_core.formats.rule_documents import COLUMNS, document_of, on_one_line
from pathforge_core.model.problem import Problem
from pathforge_core.model.rule import ROLES, Rule
from pathforge_core.model.text import count

_SEAL = "# Written by `pathforge-dashboard layout`, which replaces it only while unedited: "
_LINE_WIDTH = 100
_CANDIDATES_SHOWN = 30


class RuleInUse(NamedTuple):
    """A rule of a folder's layout, with the files that it decides."""

    rule: Rule
    paths: tuple[str, ...]
    #: What keeps them from being scored, if it is a question or the same for them all.
    problem: Problem | None


def layout_text(rules: Sequence[RuleInUse], other_keys: Mapping[str, Any]) -> str:
    """Return the file's text. A key whose value is open is blank, with the candidates beside it."""
    lines = [f"version: {VERSION}"]
    lines += (line for key in sorted(other_keys) for line in _item(key, other_keys[key]))
    lines.append("files:")
    for each in rules:
        first, *rest = rule_lines(each)
        lines += [f"  - {first}  # {count(len(each.paths), 'file')}"]
        lines += (f"    {line}" for line in rest)
    body = "".join(f"{line}\n" for line in lines)
    return f"{body}{_SEAL}{_checksum(body)}\n"


def is_unedited(text: str) -> bool:
    """Return whether a file's text is as ``layout_text`` wrote it."""
    body, _, checksum = text.rpartition(_SEAL)
    return checksum.strip() == _checksum(body)


def rule_lines(each: RuleInUse) -> Iterator[str]:
    document, problem = document_of(each.rule), each.problem
    questions = dict(problem.questions if problem else ())
    yield from _item("match", document.pop("match"))
    if problem:
        yield _comment(problem.finding)
    if patterns := questions.pop("match", ()):
        yield _comment(f"Replace the match above with {_candidates(patterns)}")
    roles, runs = document.get(COLUMNS, {}), document.pop("runs", None)
    open_roles = [role for role in questions if role in ROLES]
    for key, value in document.items():
        if key not in questions and not (key == COLUMNS and open_roles):
            yield from _item(key, value)
    if open_roles:
        yield f"{COLUMNS}:"
        answered = (role for role in roles if role not in questions)
        yield from (f"  {line}" for role in answered for line in _item(role, roles[role]))
        yield from (f"  {role}:  {_comment(_candidates(questions[role]))}" for role in open_roles)
    for key in (key for key in questions if key not in open_roles):
        yield f"{key}:  {_comment(_candidates(questions[key]))}"
    yield from _item("runs", runs) if runs else ()


def _item(key: str, value: Any) -> list[str]:
    """Write a key and its value on one line if that is short, and else on one for each item."""
    line = f"{on_one_line(key)}: {on_one_line(value)}"
    if len(line) <= _LINE_WIDTH or not isinstance(value, dict | list):
        return [line]
    if isinstance(value, dict):
        return [f"{on_one_line(key)}:", *(f"  {x}" for pair in value.items() for x in _item(*pair))]
    is_tall = key in ("match", "runs")
    return [f"{key}:", *(f"  - {on_one_line(item)}" for item in value)] if is_tall else [line]


def _candidates(values: Sequence[str | tuple[str, ...]]) -> str:
    shown = [list(each) if isinstance(each, tuple) else each for each in values]
    texts = [each if each in ("true", "false") else on_one_line(each) for each in shown]
    more = ["..."] if len(texts) > _CANDIDATES_SHOWN else []
    return " or ".join([*map(str, texts[:_CANDIDATES_SHOWN]), *more])


def _comment(text: str) -> str:
    return f"# {' '.join(''.join(c if c.isprintable() else ' ' for c in text).split())}"


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
