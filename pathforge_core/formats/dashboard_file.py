"""``dashboard.yaml``, the settings of one results folder. docs/guides/layout.md has the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from pathforge_core.formats import limits, migrations
from pathforge_core.formats.documents import check_unique_keys, parse_yaml, validated
from pathforge_core.formats.files import decode, reading
from pathforge_core.formats.path_pattern import path_pattern
from pathforge_core.formats.rule_documents import COLUMNS, WRITTEN_KEYS, rule_from
from pathforge_core.model.options import OPTIONS, Options
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.rule import Rule

#: If a folder has both, the first is used.
FILE_NAMES = ("dashboard.yaml", "dashboard.yml")
VERSION = "2"
_OPTION_KEYS = tuple(name for name, option in OPTIONS.items() if option.is_in_file)


class _Document(BaseModel):
    model_config = ConfigDict(extra="allow")

    version: str
    files: Annotated[list[Any], BeforeValidator(lambda given: given or [])] = []
    names: Annotated[dict[str, str], BeforeValidator(lambda given: given or {})] = {}


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class DashboardFile:
    rules: tuple[Rule, ...] = ()
    #: Display names for settings' values and for runs.
    names: Mapping[str, str] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    problems: tuple[Problem, ...] = ()
    file_name: str = FILE_NAMES[0]
    #: The file's keys that are no part of the layout, as they were typed.
    other_keys: Mapping[str, Any] = field(default_factory=dict)


def read_dashboard_file(path: Path) -> DashboardFile:
    with reading(path, limits.CONFIG_BYTES):
        stored = parse_yaml(text := decode(path.read_bytes()), as_text=True)
        parsed = _in_this_version(stored, path.parent)
        document = validated(parsed, _Document)
        others = document.model_extra or {}
        unknown = [key for key in others if key not in _OPTION_KEYS]
        rules = tuple(rule_from(rule, unknown) for rule in document.files)
        if stored["version"] == VERSION:  # A file of version 1 opened despite such faults.
            check_unique_keys(text)
            _check_known(unknown)
        if not all(rule.match for rule in rules):
            raise refuse(
                "rule-without-match",
                "A rule under files has no match",
                "Give it a path or a pattern.",
            )
        options = _options({key: others[key] for key in others if key in _OPTION_KEYS}, path.parent)
    remedy = "The command layout prints the keys that are in use."
    warning = warn(
        "unknown-keys", "Some keys are unknown, and are not used", remedy, file=path, found=unknown
    )
    return DashboardFile(
        rules=rules,
        names={key: name.strip() for key, name in document.names.items() if name.strip()},
        options=options,
        problems=(warning,) if unknown else (),
        file_name=path.name,
        other_keys={key: parsed[key] for key in parsed.keys() - {"version", "files", "pattern"}},
    )


def _options(values: Mapping[str, Any], folder: Path) -> Options:
    """Validate the options, whose paths begin at the file's ``folder``."""
    try:
        options = Options().merged(**values)
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise refuse("invalid-option", "An option has an invalid value", str(error)) from None
    path_pattern(options.pattern)
    paths = {name: folder / value for name, value in options if isinstance(value, Path)}
    slides = tuple(folder / each for each in options.slides_dir)
    return options.model_copy(update={**paths, "slides_dir": slides})


def _check_known(unknown: list[str]) -> None:
    """A mistyped key would leave its value to inference, which may take another column."""
    for key in unknown:
        known = {*_Document.model_fields, *_OPTION_KEYS, *WRITTEN_KEYS, COLUMNS}
        similar = get_close_matches(key, sorted(known - {key}), 1)
        remedy = f"Did you mean {similar[0]}?" if similar else "Correct or remove it."
        raise refuse("unknown-keys", "A key is unknown, or in the wrong place", remedy, found=[key])


def _in_this_version(document: Any, folder: Path) -> dict[str, Any]:
    if not isinstance(document, dict) or not (version := document.get("version")):
        raise refuse(
            "no-version",
            "The file does not state its version",
            f"Start it with 'version: {VERSION}'.",
        )
    if version not in ("1", VERSION):
        cause = f"The file is of version {version}, and this release reads up to version {VERSION}"
        raise refuse("newer-version", cause, "Install a later release, or correct the version.")
    return migrations.version_2(document, folder) if version == "1" else document
