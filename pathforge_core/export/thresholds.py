"""Thresholds in the formats that plankton pipelines load."""

import csv
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from pathforge_core.analysis.thresholds import Thresholds
from pathforge_core.export.tables import inert
from pathforge_core.types.problem import refuse


@dataclass(frozen=True, slots=True)
class ThresholdExport:
    """``thresholds`` is in the model's class order, as some loaders go by position."""

    model: str
    thresholds: Mapping[str, float]
    temperature: float | None
    #: Precision, recall, f1 and support after thresholds, by class, where they are known.
    figures: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, model: str, chosen: Thresholds) -> Self:
        figures = {}
        if chosen.sweep:
            table = chosen.per_class().set_index("label")
            figures = table[["f1", "precision", "recall", "support"]].to_dict("index")
        return cls(model, chosen.by_name(), chosen.temperature, figures)

    def file_name(self, form: str) -> str:
        """Put the temperature in the name, as two of the formats have no place for it."""
        return f"thresholds_T{self.temperature or 1:.6g}.{THRESHOLD_FORMATS[form].suffix}"


def to_ucsc(export: ThresholdExport) -> bytes:
    stream = io.StringIO()
    rows = ((inert(name), _number(value)) for name, value in export.thresholds.items())
    csv.writer(stream, lineterminator="\n").writerows([("Class Name", "Threshold"), *rows])
    return stream.getvalue().encode()


def to_sykepic(export: ThresholdExport) -> bytes:
    if spaced := [name for name in export.thresholds if name.split() != [name]]:
        cause = "syke-pic cannot load a class name that holds a space"
        raise refuse(cause, "Rename these classes, or use another format.", found=spaced)
    return "".join(
        f"{name} {_number(value)}\n" for name, value in export.thresholds.items()
    ).encode()


def to_smhi(export: ThresholdExport) -> bytes:
    """Key the classes by number: both of SMHI's loaders take that, but only one takes names."""
    document: dict[str, Any] = {
        "model_name": export.model,
        "num_classes": len(export.thresholds),
        "temperature": export.temperature,
        "class_metrics": {
            str(number): {"class_name": name, "threshold": value, **export.figures.get(name, {})}
            for number, (name, value) in enumerate(export.thresholds.items())
        },
    }
    if seen := [each for each in export.figures.values() if each["support"]]:
        f1, support = zip(*((each["f1"], each["support"]) for each in seen), strict=True)
        document |= {"macro_F1": np.mean(f1), "weighted_F1": np.average(f1, weights=support)}
    return json.dumps(document, indent=2).encode() + b"\n"


class ThresholdFormat(NamedTuple):
    title: str
    suffix: str
    write: Callable[[ThresholdExport], bytes]


THRESHOLD_FORMATS = {
    "csv": ThresholdFormat("UCSC CSV", "csv", to_ucsc),
    "sykepic": ThresholdFormat("syke-pic", "txt", to_sykepic),
    "smhi": ThresholdFormat("SMHI JSON", "json", to_smhi),
}


def _number(value: float) -> str:
    return np.format_float_positional(value, min_digits=2)
