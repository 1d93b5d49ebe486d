"""A distributed plan: its lists of work, and a status file for each item that was started."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from pathforge_core.formats import limits
from pathforge_core.formats.documents import check_extent, read_json_object, validated
from pathforge_core.formats.files import blaming, decode, reading
from pathforge_core.formats.records import read_records
from pathforge_core.formats.table import HeaderRule
from pathforge_core.model.problem import InputError, Problem, refuse

PLAN_FILE = "plan.json"

_VERSION = 1
_LAYOUT = HeaderRule(lambda names: "work_id" in names, "work_id, state, error and result")


class Item(NamedTuple):
    work_id: str
    combination: dict[str, Any]
    fault: Problem | None = None


class _Payload(BaseModel):
    combo: dict[str, Any] = {}


class _Work(BaseModel):
    work_id: str
    payload: _Payload = _Payload()


class _TaskOutput(BaseModel):
    status: str = ""
    objective_value: float | None = math.nan
    checkpoint_path: str | None = ""
    error: str | None = ""


class _Output(BaseModel):
    task_output: _TaskOutput | None = None


class _Result(BaseModel):
    output: _Output = _Output()


class Progress(BaseModel):
    state: str
    error: str | None = ""
    finished_at: str | None = ""
    result: _Result | None = None

    @property
    def output(self) -> _TaskOutput:
        return (self.result and self.result.output.task_output) or _TaskOutput()


def check_plan(path: Path) -> None:
    with blaming(path):
        _check_version(read_json_object(path))


def read_items(path: Path) -> list[Item]:
    """Read a list of work items. An unreadable line gives an item with a ``fault``."""
    if not path.is_file() or not path.stat().st_size:
        return []
    with reading(path, limits.JSON_BYTES):
        lines = decode(path.read_bytes()).splitlines()
    return [_item(line, number, path) for number, line in enumerate(lines, 1) if line.strip()]


def read_progress(path: Path) -> Progress:
    with blaming(path):
        _check_version(document := read_json_object(path))
        return validated(document, Progress)


def read_collected(path: Path) -> dict[str, Progress]:
    """Read ``distributed_results.csv``, which repeats the status files."""
    with blaming(path):
        return {
            record.get("work_id"): validated(
                record.cells | {"result": json.loads(record.get("result") or "{}")}, Progress
            )
            for record in read_records(path, _LAYOUT)
            if not record.is_cut
        }


def _item(line: str, number: int, path: Path) -> Item:
    work = _Work(work_id=f"line {number}")
    try:
        with blaming(path):
            check_extent(document := json.loads(line))
            work = validated(document, _Work)
            _check_version(document)
    except InputError as error:
        return Item(work.work_id, {}, error.problem)
    return Item(work.work_id, work.payload.combo)


def _check_version(document: dict[str, Any]) -> None:
    if (version := document.get("schema_version")) != _VERSION:
        raise refuse(
            "newer-version",
            f"The schema_version is {str(version)[:20]}, and this release reads {_VERSION}",
            "Install a later release of PathForge Dashboard.",
        )
