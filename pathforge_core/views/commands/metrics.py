"""The records of the ``metrics`` command as tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd

from pathforge_core.formats.evaluation import Payload
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import AVERAGES
from pathforge_core.model.run import Run
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.workspace.naming import Aliases, naming

Record = Mapping[str, Any]

_MOST_WITH_MICRO = 3
_MOST_SHOWN = 10


def averages_sheet(
    runs: Sequence[Run], records: Sequence[Record], metrics: Sequence[Metric], aliases: Aliases
) -> Sheet:
    """One row for each run. The micro averages are there if they fit beside the macro ones."""
    names, ids = naming(tuple(runs), aliases).names, [record["run"] for record in records]
    frame = pd.DataFrame({"name": map(names.get, ids), "status": (r["status"] for r in records)})
    titles = {"name": "Run"}
    averages = AVERAGES if len(metrics) <= _MOST_WITH_MICRO else AVERAGES[:1]
    for metric, average in product(metrics, averages):
        payloads = (record["metrics"].get(metric.key) or {} for record in records)
        frame[column := f"{metric.key}_{average}"] = [
            each.get(average, math.nan) for each in payloads
        ]
        titles[column] = f"{average} {metric.heading}" if len(averages) > 1 else metric.heading
    titles |= {"status": "Status", "run": "Id"}
    return Sheet.of(
        "metrics", frame.assign(run=ids), titles, decimals=4, clerical=("status", "run")
    )


def shown_of(metrics: Sequence[Metric], usual_k: int) -> tuple[list[Metric], str]:
    """Of many metrics, return those at one cutoff, and a sentence on what that leaves out."""
    if len(metrics) <= _MOST_WITH_MICRO:
        return list(metrics), ""
    k = min((metric.k for metric in metrics), key=lambda k: abs(k - usual_k))
    shown = [metric for metric in metrics if len(metrics) <= _MOST_SHOWN or metric.k == k]
    rest = f" at k = {k}" if len(shown) < len(metrics) else ""
    return shown, f"These are the macro averages{rest}. Use -m for others, or JSON or CSV for all."


def flat_sheet(records: Sequence[Record]) -> Sheet:
    """Make a row for each value, ending in the four columns of PathForge's flat CSV."""
    rows = [
        (record["run"], record["path"], record["status"], key, *figure)
        for record in records
        for key, payload in record["metrics"].items()
        if payload
        for figure in _figures(payload)
    ]
    columns = ["run", "path", "status", "metric", "scope", "label", "value"]
    return Sheet("metrics", pd.DataFrame(rows, columns=columns, dtype=object))


def _figures(payload: Payload) -> Iterator[tuple[str, str, float | None]]:
    for label, value in payload.get("per_label", {}).items():
        yield "per_class", label, value
    yield "macro", "", payload["macro"]
    yield "micro", "", payload["micro"]
    yield "k", "", payload.get("k")
    for scope, number in sorted(payload.get("counts", {}).items()):
        yield scope, "", number
