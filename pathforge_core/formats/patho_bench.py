"""Patho-Bench's saved metrics: ``metrics.json`` of a fold, and the summary of a single split."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from pathforge_core.formats.documents import read_json_object
from pathforge_core.formats.saved_metrics import metric_column
from pathforge_core.model.problem import refuse
from pathforge_core.model.saved import SavedValue

FILE_NAME = "metrics.json"
SUMMARY_NAME = re.compile(r"(test|val)_metrics_summary\.json")

#: Its names for retrieval metrics, and ours for the same definitions.
_RETRIEVAL = {
    re.compile(r"top([0-9]+)_acc"): "hit",
    re.compile(r"mv@([0-9]+)_acc"): "mmv_pathobench",
    re.compile(r"mAP@([0-9]+)"): "map_pathobench",
}


class SavedMetrics(NamedTuple):
    #: By this package's metric keys.
    overall: dict[str, SavedValue]
    #: For retrieval, the means over the classes that have queries.
    macro: dict[str, float]


def read_metrics(path: Path, split: str) -> SavedMetrics:
    """Read a fold's values, or the means and intervals of a single split's bootstrap."""
    document = read_json_object(path)
    overall = document["overall"] if isinstance(document.get("overall"), dict) else document
    per_class = document["per_class"] if isinstance(document.get("per_class"), dict) else {}
    classes = [
        each for each in per_class.values() if isinstance(each, dict) and each.get("support")
    ]
    saved = SavedMetrics({}, {})
    for name, entry in overall.items():
        parts = entry if isinstance(entry, dict) else {"mean": entry}
        value, low, high = (_number(parts.get(part)) for part in ("mean", "lower", "upper"))
        if (key := _key(name)) and not math.isnan(value):
            saved.overall.setdefault(key, SavedValue(value, name, split, None, low, high))
            if classes:
                saved.macro[key] = sum(_number(each.get(name)) for each in classes) / len(classes)
    if not saved.overall:
        remedy = "Patho-Bench's classification, survival and retrieval metrics are read."
        raise refuse(
            "no-known-metric",
            "The file has no value of a known metric",
            remedy,
            file=path,
            found=overall,
        )
    return saved


def _key(name: str) -> str:
    for pattern, ours in _RETRIEVAL.items():
        if match := pattern.fullmatch(name):
            return f"{ours}_at_{match[1]}"
    return column.metric if (column := metric_column(name)) else ""


def _number(value: Any) -> float:
    return float(value) if type(value) in (int, float) and math.isfinite(value) else math.nan
