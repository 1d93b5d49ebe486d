"""Files of class thresholds: UCSC's CSV, syke-pic's text, and SMHI's JSON and YAML."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from pathforge_core.readers import limits
from pathforge_core.readers.documents import validated
from pathforge_core.readers.files import blaming, decode, reading
from pathforge_core.readers.table import Layout, Table, parse_number
from pathforge_core.readers.table_files import (
    WORKBOOK_SUFFIXES,
    table_from_text,
    table_from_workbook,
)
from pathforge_core.types.problem import refuse

THRESHOLD_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".yaml", ".yml", *WORKBOOK_SUFFIXES)

_CLASS = ("class_name", "class", "label", "name")
_LAYOUT = Layout(
    lambda names: "threshold" in names and not set(names).isdisjoint(_CLASS),
    "Class Name and Threshold",
)


@dataclass(frozen=True, slots=True)
class ThresholdFile:
    """``temperature`` is None where the file does not say, as only this product's JSON does."""

    thresholds: dict[str, float]
    temperature: float | None = None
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
    temperature: float | None = Field(None, ge=1e-3, le=1e3)


def read_thresholds(path: Path, classes: Sequence[str] = ()) -> ThresholdFile:
    with reading(path, limits.CONFIG_BYTES * 16):
        return parse_thresholds(path.read_bytes(), path, classes)


def parse_thresholds(data: bytes, name: Path, classes: Sequence[str] = ()) -> ThresholdFile:
    """Read a file's bytes. ``classes``, in the model's order, names SMHI's numbered entries."""
    suffix = name.suffix.lower()
    with blaming(name):
        if suffix == ".json":
            document = validated(json.loads(data), _Smhi)
            thresholds = _checked(_smhi_pairs(document, classes))
            entries = zip(thresholds, document.class_metrics.values(), strict=True)
            figures = {
                name: entry.model_dump(exclude={"threshold", "class_name"})
                for name, entry in entries
                if entry.support
            }
            return ThresholdFile(thresholds, document.temperature, figures)
        if suffix in WORKBOOK_SUFFIXES:
            return ThresholdFile(_checked(_table_pairs(table_from_workbook(data, _LAYOUT))))
        text = decode(data)
        if suffix in (".yaml", ".yml"):
            import yaml

            # Nodes keep a name such as 001 as typed, and show one that is there twice.
            root: Any = yaml.compose(text)
            pairs: Iterable[tuple[str, Any]] = ((k.value, v.value) for k, v in root.value)
        elif suffix == ".txt" and not re.search(r"[,;\t] *threshold\s", text, re.IGNORECASE):
            lines = (line.split() for line in text.splitlines() if line.strip())
            pairs = ((" ".join(words[:-1]), words[-1]) for words in lines)
        else:
            pairs = _table_pairs(table_from_text(text, _LAYOUT))
        return ThresholdFile(_checked(pairs))


def _table_pairs(table: Table) -> Iterable[tuple[str, Any]]:
    names, values = (table.texts(table.find(*column) or 0) for column in (_CLASS, ["threshold"]))
    # An apostrophe keeps a spreadsheet from running a name as a formula; it is no part of it.
    plain = (name[1:] if name.startswith(("'=", "'+", "'-", "'@")) else name for name in names)
    return zip(plain, values, strict=True)


def _smhi_pairs(document: _Smhi, classes: Sequence[str]) -> Iterable[tuple[str, Any]]:
    entries = document.class_metrics
    numbered = entries.keys() == set(map(str, range(len(entries))))
    unnamed = numbered and not all(entry.class_name for entry in entries.values())
    if unnamed and len(classes) != len(entries):
        raise refuse(
            f"The file numbers {len(entries):,} classes, but {len(classes):,} names are known",
            "Use it with its own model's predictions, or put classes.txt beside it.",
        )
    for key, entry in entries.items():
        name = entry.class_name or (classes[int(key)] if unnamed else key)
        has_none = entry.threshold is None or entry.threshold != entry.threshold
        yield name, 0 if has_none else entry.threshold


def _checked(pairs: Iterable[tuple[str, Any]]) -> dict[str, float]:
    thresholds: dict[str, float] = {}
    for name, cell in pairs:
        if not name or not 0 <= (value := parse_number(cell)) <= 1:
            cause = "A line is not a class with a threshold from 0 to 1"
            raise refuse(cause, "Correct or remove it.", found=[f"{name} {cell}"])
        if thresholds.setdefault(name, value) != value:
            raise refuse("A class has two different thresholds", "Keep one.", found=[name])
    if not thresholds:
        raise refuse("The file lists no threshold", "Check that this is the right file.")
    return thresholds
