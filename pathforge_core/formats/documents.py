"""JSON and YAML documents, checked against a declared shape."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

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


def parse_yaml(text: str, *, as_text: bool = False) -> Any:
    """Errors give a line number only, as the text may hold a secret.

    ``as_text`` keeps every value as typed, so that ``no`` and ``007`` can be names.
    """
    import yaml

    try:
        document = yaml.load(text, yaml.BaseLoader if as_text else yaml.SafeLoader)
    except RecursionError:
        raise _too_deep() from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" near line {mark.line + 1}" if mark else ""
        raise refuse(f"The file is not valid YAML{where}", "Correct it.") from None
    check_extent(document)
    return document


def validated(document: Any, shape: type[Shape]) -> Shape:
    """Fit a parsed document to ``shape``, naming the keys that do not fit but not their values."""
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg'].lower()}"
            for fault in error.errors()
        )
        raise refuse(
            "The file does not have the expected keys", "Correct or restore it.", found=faults
        ) from None


def check_extent(document: Any) -> None:
    """Refuse deep nesting, and YAML aliases that expand without end."""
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


def _too_deep() -> Exception:
    return refuse(
        f"The file nests deeper than the limit of {limits.NESTING} levels",
        "Check that this is the right file.",
    )
