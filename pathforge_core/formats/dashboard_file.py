"""``dashboard.yaml``, the settings of one results folder. docs/predictions.md has the format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from pathforge_core.formats import limits
from pathforge_core.formats.documents import parse_yaml, validated
from pathforge_core.formats.files import decode, reading
from pathforge_core.formats.path_pattern import PathPattern
from pathforge_core.model.column_mapping import ColumnMapping, TaskName, flag_text
from pathforge_core.model.options import Level, Reduction, TableOptions
from pathforge_core.model.problem import Problem, refuse, warn
from pathforge_core.model.scores import ScoreKind

#: If a folder has both, the first is used.
FILE_NAMES = ("dashboard.yaml", "dashboard.yml")
VERSION = "1"

_Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
_MAY_BE_EMPTY = BeforeValidator(lambda given: given or {})
_IN_ANY_CASE = BeforeValidator(lambda given: str(given).lower() if given else None)


class _Columns(BaseModel):
    model_config = ConfigDict(extra="allow")

    label: str = ""
    prediction: str = ""
    confidence: str = ""
    scores: _Texts = ()
    score_kind: ScoreKind | None = None
    positive_class: str = ""
    class_names: _Texts = ()
    ignore_label: _Texts = ()
    models: _Texts = ()
    task: Annotated[TaskName | None, _IN_ANY_CASE] = None
    time: str = ""
    event: str = ""
    censored: str = ""
    risk: str = ""
    higher_is_longer: Annotated[bool | None, AfterValidator(flag_text)] = None


class _Document(BaseModel):
    model_config = ConfigDict(extra="allow")

    version: str
    columns: Annotated[dict[str, _Columns], _MAY_BE_EMPTY] = {}
    names: Annotated[dict[str, str], _MAY_BE_EMPTY] = {}
    pattern: str = ""
    class_map: str = ""
    class_column: str = ""
    group_column: str = ""
    level: Annotated[Level | None, _IN_ANY_CASE] = None
    reduce: Annotated[Reduction, _IN_ANY_CASE] = "mean"
    combine_folds: bool = False
    metrics: _Texts = ()
    operating_point: str = ""
    fit_on: str = ""
    reference: str = ""
    by: _Texts = ()


@dataclass(frozen=True, slots=True, eq=False)
class DashboardFile:
    #: By file pattern, in the file's order.
    columns: Mapping[str, ColumnMapping] = field(default_factory=dict)
    #: Display names for settings' values and for runs.
    names: Mapping[str, str] = field(default_factory=dict)
    #: The pattern that reads settings from the runs' paths.
    pattern: PathPattern | None = None
    #: The path of a class map, and its columns of classes and of groups. Any may be blank.
    class_map: tuple[str, str, str] = ("", "", "")
    problems: tuple[Problem, ...] = ()
    file_name: str = FILE_NAMES[0]
    level: Level | None = None
    reduce: Reduction = "mean"
    combine_folds: bool = False
    #: The file's keys other than ``columns``, as they were typed.
    other_keys: Mapping[str, Any] = field(default_factory=dict)
    table_options: TableOptions = field(default_factory=TableOptions)
    #: The metrics of the table, where no option or link names any.
    metrics: tuple[str, ...] = ()

    def mapping_for(self, path: str) -> ColumnMapping:
        """Return the column mapping for a path.

        If several patterns match, later ones override keys.
        """
        mapping = ColumnMapping()
        for pattern, entry in self.columns.items():
            mapping = entry.over(mapping) if matches(path, pattern) else mapping
        return mapping


def matches(path: str, pattern: str) -> bool:
    pattern = pattern.replace("\\", "/").removeprefix("./")
    return path == pattern or fnmatchcase(path, pattern)


def read_dashboard_file(path: Path) -> DashboardFile:
    with reading(path, limits.CONFIG_BYTES):
        parsed = parse_yaml(decode(path.read_bytes()), as_text=True)
        _check_version(parsed)
        document = validated(parsed, _Document)
        layout = PathPattern.of(document.pattern) if document.pattern.strip() else None
        table = TableOptions().overridden(
            document.operating_point, document.fit_on, document.reference, document.by
        )
    unknown = [*(document.model_extra or ())]
    columns = {}
    for pattern, entry in document.columns.items():
        unknown += [f"{key} under {pattern}" for key in entry.model_extra or ()]
        columns[pattern] = ColumnMapping(
            **{key: getattr(entry, key) for key in _Columns.model_fields}
        )
    keys, roles = (", ".join(model.model_fields) for model in (_Document, _Columns))
    remedy = f"The keys are {keys}; and for a file under columns, {roles}."
    warning = warn("Some keys are unknown, and are not used", remedy, file=path, found=unknown)
    names = {key: name.strip() for key, name in document.names.items() if name.strip()}
    class_map = document.class_map, document.class_column, document.group_column
    problems = (warning,) if unknown else ()
    transforms = document.level, document.reduce, document.combine_folds
    others = {key: value for key, value in parsed.items() if key != "columns"}
    return DashboardFile(
        *(columns, names, layout, class_map, problems, path.name, *transforms, others),
        table_options=table,
        metrics=document.metrics,
    )


def lines_for(
    columns: Mapping[str, ColumnMapping],
    existing: DashboardFile | None = None,
    comments: Sequence[str] = (),
) -> str:
    """Return the text of a ``dashboard.yaml`` that adds column mappings to an ``existing`` one."""
    import yaml

    def plain(mapping: ColumnMapping) -> dict[str, Any]:
        given = mapping.given().items()
        return {key: value if isinstance(value, str) else list(value) for key, value in given}

    entries = dict(existing.columns if existing else {})
    for pattern, mapping in columns.items():
        entries[pattern] = mapping.over(entries.pop(pattern, ColumnMapping()))
    document = {**(existing.other_keys if existing else {}), "version": int(VERSION)}
    document["columns"] = {pattern: plain(mapping) for pattern, mapping in entries.items()}
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return text + "".join(f"# {' '.join(comment.split())}\n" for comment in comments)


def _check_version(document: Any) -> None:
    version = document.get("version") if isinstance(document, dict) else None
    if not version:
        raise refuse("The file does not state its version", f"Start it with 'version: {VERSION}'.")
    if version != VERSION:
        cause = f"The file is of version {version}, and this release reads version {VERSION}"
        raise refuse(cause, "Install a later release, or correct the version.")
