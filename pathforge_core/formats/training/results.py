"""``benchmark_results.csv``, and a study's ``optimization_results.csv``."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from pathforge_core.formats.records import Record, read_records
from pathforge_core.formats.table import HeaderRule
from pathforge_core.formats.training.attempts import Attempt, attempt, kind_of
from pathforge_core.model.failures import REDO
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.problem import Problem
from pathforge_core.model.text import as_number, natural_key

BENCHMARK_FILE = "benchmark_results.csv"
STUDY_FILE = "optimization_results.csv"

_LAYOUT = HeaderRule(
    lambda names: len(names) > 1 and not {"status", "state"}.isdisjoint(names),
    "status, and the settings",
)
#: The columns that are not settings.
_BOOKKEEPING = {
    *("", "run_index", "project_name", "mode", "task", "status", "state", "error", "reason"),
    *("objective_metric", "objective_value", "checkpoint_path", "rank", "trial_number", "number"),
    *("value", "duration", "datetime_start", "datetime_complete", "output_dir"),
}
_OPTUNAS_OWN = ("user_attrs_", "system_attrs_")


@dataclass(frozen=True, slots=True, eq=False)
class Results:
    """The attempts are in the order in which they ran."""

    project: str
    #: As ``kind_of`` gives it.
    kind: str
    objective: str
    attempts: tuple[Attempt, ...]
    #: Whether the file ranks the lowest value first, or None if its ranks do not reveal that.
    ranks_lowest_first: bool | None

    @property
    def nbytes(self) -> int:
        return 2000 * len(self.attempts)


def read_results(path: Path) -> Results:
    records = read_records(path, _LAYOUT)

    def first(column: str) -> str:
        return next(filter(None, (record.get(column) for record in records)), "")

    attempts = sorted((_attempt(each, path) for each in records), key=lambda a: natural_key(a.key))
    project, kind = first("project_name"), kind_of(first("task"))
    return Results(project, kind, first("objective_metric"), tuple(attempts), _order(records))


def _attempt(record: Record, path: Path) -> Attempt:
    number = record.get("trial_number", "number", "run_index")
    parsed = attempt(
        as_number(number) or f"at row {record.line}",
        {
            name.removeprefix("params_"): cell
            for name, cell in record.cells.items()
            if name not in _BOOKKEEPING and not name.startswith(_OPTUNAS_OWN)
        },
        record.get("status", "state"),
        _value(record),
        record.get("checkpoint_path", "user_attrs_checkpoint_path"),
        record.get("error", "reason"),
    )
    if not record.is_cut:
        return parsed
    fault = Problem(
        "cut-short", f"Row {record.line:,} stops before its last cell", REDO, file=str(path)
    )
    return replace(parsed, status="unreadable", value=math.nan, fault=fault)


def _value(record: Record) -> float:
    return parse_number(record.get("objective_value", "value"))


def _order(records: list[Record]) -> bool | None:
    pairs = ((parse_number(record.get("rank")), _value(record)) for record in records)
    values = [value for _, value in sorted(p for p in pairs if not math.isnan(p[0] + abs(p[1])))]
    return values[0] < values[-1] if values and values[0] != values[-1] else None
