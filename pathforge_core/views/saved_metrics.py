"""The records of the ``metrics`` command as tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from pathforge_core.formats.evaluation import Payload
from pathforge_core.model.run import Run
from pathforge_core.views.sheet import Sheet
from pathforge_core.workspace.naming import display_names

Record = Mapping[str, Any]


def averages_sheet(runs: Sequence[Run], records: Sequence[Record]) -> Sheet:
    """One row for each run and metric."""
    names = display_names(tuple(runs))
    rows = [
        (record["run"], names[record["run"]], record["status"], key, *_averages(payload))
        for record in records
        for key, payload in (record["metrics"] or {"": None}).items()
    ]
    frame = pd.DataFrame(rows, columns=["run", "name", "status", "metric", "macro", "micro"])
    return Sheet("metrics", frame, decimals=4)


def flat_sheet(records: Sequence[Record]) -> Sheet:
    """One row for each figure, ending in the four columns of PathForge's flat CSV."""
    rows = [
        (record["run"], record["path"], record["status"], key, *figure)
        for record in records
        for key, payload in record["metrics"].items()
        if payload
        for figure in _figures(payload)
    ]
    columns = ["run", "path", "status", "metric", "scope", "label", "value"]
    return Sheet("metrics", pd.DataFrame(rows, columns=columns, dtype=object))


def _averages(payload: Payload | None) -> tuple[float, float]:
    return (payload["macro"], payload["micro"]) if payload else (float("nan"), float("nan"))


def _figures(payload: Payload) -> Iterator[tuple[str, str, float | None]]:
    for label, value in payload.get("per_label", {}).items():
        yield "per_class", label, value
    yield "macro", "", payload["macro"]
    yield "micro", "", payload["micro"]
    yield "k", "", payload.get("k")
    for scope, number in sorted(payload.get("counts", {}).items()):
        yield scope, "", number
