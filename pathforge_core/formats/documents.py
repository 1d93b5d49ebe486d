"""JSON and YAML documents, checked against a declared shape."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, RootModel, ValidationError

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.model.problem import refuse

Shape = TypeVar("Shape", bound=BaseModel)


def read_json(path: Path, shape: type[Shape]) -> Shape:
    with reading(path, limits.JSON_BYTES):
        try:
            document = json.loads(path.read_bytes())
        except RecursionError:
            raise _too_deep() from None
        return validated(document, shape)


def read_json_object(path: Path) -> dict[str, Any]:
    return read_json(path, RootModel[dict[str, Any]]).root


def parse_yaml(text: str, *, as_text: bool = False) -> Any:
    """Parse YAML. Errors give only a line number, because the text may hold a secret.

    ``as_text`` keeps every value as a string, so that ``no`` and ``007`` can be names.
    """
    import yaml

    try:
        document = yaml.load(text, yaml.BaseLoader if as_text else yaml.SafeLoader)
    except RecursionError:
        raise _too_deep() from None
    except (yaml.YAMLError, ValueError) as error:
        raise _not_yaml(error) from None
    check_extent(document)
    return document


def check_unique_keys(text: str) -> None:
    """Reject a key that valid YAML has twice in one mapping, as only the last would count."""
    import yaml

    nodes = [yaml.compose(text, yaml.BaseLoader)]
    while nodes:
        if isinstance(node := nodes.pop(), yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            for at, (key, value) in enumerate(node.value):
                if any(key.value == earlier.value for earlier, _ in node.value[:at]):
                    cause = f"The key in line {key.start_mark.line + 1} is there twice"
                    raise refuse("key-twice", cause, "Keep one, or begin a new rule with a dash.")
                nodes.append(value)


def yaml_scalars(text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each value outside lists as text, with the keys that lead to it.

    No object is built, so a tag is never acted on.
    """
    import yaml

    # For each open mapping, the key whose value comes next, or None; "" for an open list.
    keys: list[str | None] = []
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.CollectionStartEvent):
                keys.append(None if isinstance(event, yaml.MappingStartEvent) else "")
                if len(keys) > limits.NESTING:
                    raise _too_deep()
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                keys.pop()
            elif isinstance(event, yaml.ScalarEvent) and keys and all(keys):
                yield tuple(map(str, keys)), event.value
            if keys and keys[-1] != "":
                keys[-1] = None if keys[-1] else getattr(event, "value", "") or "?"
    except yaml.YAMLError as error:
        raise _not_yaml(error) from None


def validated(document: Any, shape: type[Shape]) -> Shape:
    """Validate a parsed document. Errors name the invalid keys, but never their values."""
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg'].lower()}"
            for fault in error.errors()
        )
        raise refuse(
            "unexpected-keys",
            "The file does not have the expected keys",
            "Correct or restore it.",
            found=faults,
        ) from None


def check_extent(document: Any) -> None:
    """Reject deep nesting, and YAML aliases that expand to too many values."""
    level, values = [document], 0
    for _ in range(limits.NESTING):
        nested = [item for item in level if isinstance(item, dict | list)]
        values += sum(map(len, nested))
        limits.at_most(limits.CONFIG_VALUES, values, "values in the settings")
        level = [
            child for item in nested for child in (item.values() if type(item) is dict else item)
        ]
        if not level:
            return
    raise _too_deep()


def _not_yaml(error: Exception) -> Exception:
    mark = getattr(error, "problem_mark", None)
    where = f" near line {mark.line + 1}" if mark else ""
    return refuse("invalid-yaml", f"The file is not valid YAML{where}", "Correct it.")


def _too_deep() -> Exception:
    return refuse(
        "over-limit",
        f"The file nests deeper than the limit of {limits.NESTING} levels",
        "Check that this is the right file.",
    )
