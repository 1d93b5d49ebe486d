"""Files of class thresholds: UCSC's CSV, syke-pic's text, and SMHI's JSON and YAML."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from pathforge_core.formats import limits
from pathforge_core.formats.documents import validated
from pathforge_core.formats.files import blaming, decode, reading
from pathforge_core.formats.table import HeaderRule, Table, unguarded
from pathforge_core.formats.table_files import (
    WORKBOOK_SUFFIXES,
    table_from_text,
    table_from_workbook,
)
from pathforge_core.model.decisions import DECISION_RULES, DecisionRule
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.problem import refuse

THRESHOLD_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".yaml", ".yml", *WORKBOOK_SUFFIXES)

_CLASS = ("class_name", "class", "label", "name")
_LAYOUT = HeaderRule(
    lambda names: "threshold" in names and not set(names).isdisjoint(_CLASS),
    "Class Name and Threshold",
)
#: Matches the output of ``file_name``, also with a prefix or a browser's " (1)" suffix.
_EXPORT_NAME = re.compile(
    rf"thresholds(?:_({'|'.join(DECISION_RULES)}))?_T([0-9]+(?:\.[0-9]+)?)(?![^ _(-])"
)
_LOWEST_TEMPERATURE, _HIGHEST_TEMPERATURE = 1e-3, 1e3


@dataclass(frozen=True, slots=True)
class ThresholdFile:
    """A file's thresholds. Only this package's exports state ``temperature`` and ``decision``."""

    thresholds: dict[str, float]
    temperature: float | None = None
    decision: DecisionRule | None = None
    #: Whether the form is one that lists the classes in the model's order.
    in_class_order: bool = False
    #: The f1, precision, recall and support that the file gives its classes.
    figures: dict[str, dict[str, Any]] = field(default_factory=dict)


class _SmhiClass(BaseModel):
    threshold: float | None
    class_name: str | None = None
    f1: float = 0
    precision: float = 0
    recall: float = 0
    support: int = 0


class _Smhi(BaseModel):
    class_metrics: dict[str, _SmhiClass]
    temperature: float | None = Field(None, ge=_LOWEST_TEMPERATURE, le=_HIGHEST_TEMPERATURE)
    decision_rule: DecisionRule | None = None


def file_name(temperature: str, decision: DecisionRule | None, suffix: str) -> str:
    """Return a file name with the temperature and the rule, which two formats cannot hold."""
    rule = f"_{decision}" if decision else ""
    return f"thresholds{rule}_T{temperature}.{suffix}"


def stated_in_name(name: Path) -> tuple[float | None, DecisionRule | None]:
    """Return the temperature and the decision rule that ``file_name`` wrote.

    Earlier releases left out the rule when it was ``top``.
    """
    match = _EXPORT_NAME.search(name.stem)
    if not match or not _LOWEST_TEMPERATURE <= float(match[2]) <= _HIGHEST_TEMPERATURE:
        return None, None
    return float(match[2]), next((rule for rule in DECISION_RULES if rule == match[1]), "top")


def read_thresholds(path: Path, classes: Sequence[str] = ()) -> ThresholdFile:
    with reading(path, limits.CONFIG_BYTES * 16):
        return parse_thresholds(path.read_bytes(), path, classes)


def parse_thresholds(data: bytes, name: Path, classes: Sequence[str] = ()) -> ThresholdFile:
    """Read a file's bytes. ``classes``, in the model's order, names SMHI's numbered entries."""
    with blaming(name):
        file = _contents(data, name.suffix.lower(), classes)
    temperature, decision = stated_in_name(name)
    return replace(
        file, temperature=file.temperature or temperature, decision=file.decision or decision
    )


def _contents(data: bytes, suffix: str, classes: Sequence[str]) -> ThresholdFile:
    if suffix == ".json":
        return _from_smhi(validated(json.loads(data), _Smhi), classes)
    if suffix in WORKBOOK_SUFFIXES:
        return _from_table(table_from_workbook(data, _LAYOUT))
    text = decode(data)
    if suffix in (".yaml", ".yml"):
        import yaml

        # Nodes keep a name such as 001 as typed, and show one that is there twice.
        root: Any = yaml.compose(text)
        return ThresholdFile(_checked((key.value, value.value) for key, value in root.value))
    if suffix == ".txt" and not re.search(r"[,;\t] *threshold\s", text, re.IGNORECASE):
        lines = (line.split() for line in text.splitlines() if line.strip())
        return ThresholdFile(_checked((" ".join(words[:-1]), words[-1]) for words in lines))
    return _from_table(table_from_text(text, _LAYOUT))


def _from_table(table: Table) -> ThresholdFile:
    names, values = (table.texts(table.find(*column) or 0) for column in (_CLASS, ["threshold"]))
    plain = map(unguarded, names)
    return ThresholdFile(_checked(zip(plain, values, strict=True)), in_class_order=True)


def _from_smhi(document: _Smhi, classes: Sequence[str]) -> ThresholdFile:
    entries = document.class_metrics
    numbers = list(map(str, range(len(entries))))
    if numbered := entries.keys() == set(numbers):
        entries = {number: entries[number] for number in numbers}
    unnamed = numbered and not all(entry.class_name for entry in entries.values())
    if unnamed and len(classes) != len(entries):
        raise refuse(
            "class-count",
            f"The file numbers {len(entries):,} classes, but {len(classes):,} are known by number",
            "Use it with its own model's predictions, and list the classes with `class_names`.",
        )
    named = [
        (entry.class_name or (classes[int(key)] if unnamed else key), entry)
        for key, entry in entries.items()
    ]
    # SMHI accepts a class whose threshold is null or NaN.
    thresholds = _checked(
        (name, 0 if entry.threshold is None or math.isnan(entry.threshold) else entry.threshold)
        for name, entry in named
    )
    class_metrics = {
        name: entry.model_dump(exclude={"threshold", "class_name"})
        for name, entry in named
        if entry.support
    }
    stated = document.temperature, document.decision_rule
    return ThresholdFile(thresholds, *stated, in_class_order=numbered, figures=class_metrics)


def _checked(pairs: Iterable[tuple[str, Any]]) -> dict[str, float]:
    thresholds: dict[str, float] = {}
    for name, cell in pairs:
        if not name or not 0 <= (value := parse_number(cell)) <= 1:
            cause = "A line is not a class with a threshold from 0 to 1"
            raise refuse("bad-threshold", cause, "Correct or remove it.", found=[f"{name} {cell}"])
        if thresholds.setdefault(name, value) != value:
            raise refuse(
                "threshold-twice", "A class has two different thresholds", "Keep one.", found=[name]
            )
    if not thresholds:
        raise refuse(
            "no-thresholds", "The file lists no threshold", "Check that this is the right file."
        )
    return thresholds
