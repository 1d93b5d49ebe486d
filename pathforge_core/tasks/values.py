"""What the tasks share whose models predict one number for each sample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pathforge_core.formats.predictions.column import Column, names_of, without
from pathforge_core.formats.predictions.metadata import describe
from pathforge_core.formats.predictions.model import RawPredictions, listed
from pathforge_core.formats.table import Table
from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.column_mapping import ColumnMapping, ResolvedColumns, Role
from pathforge_core.model.evaluation import ValueEvaluation
from pathforge_core.model.numbers import missing_codes
from pathforge_core.model.problem import refuse
from pathforge_core.model.samples import FAULT, Samples
from pathforge_core.model.task import Task
from pathforge_core.tasks.rows import (
    granularity_of,
    guessed_columns,
    held_out_rows,
    id_problems,
    sample_table,
)

#: Whether a table is one of a task's. A clinical sheet has ``outcomes only``, and no predictions.
Match = Literal["yes", "maybe", "no", "outcomes only"]


@dataclass(frozen=True, slots=True, eq=False, repr=False, kw_only=True)
class ValueTask(Task):
    """A task whose runs are tables with one predicted number in each row.

    To add one, give it a folder like ``tasks/regression`` and a line in ``all_tasks.py``. Its files
    are then found, aggregated, combined, ranked and tabulated as any others are.

    Parameters
    ----------
    recognise : callable (Table, ColumnMapping) -> Match
        Looks at a table's first rows. After ``maybe``, the user is asked.
    read : callable (Table, ColumnMapping) -> RawPredictions
        Finds the columns and calls ``value_predictions``, or raises ``InputError``.
    evaluate : callable (RawPredictions) -> ValueEvaluation
        Gets the rows after any transforms. ``scored_rows`` selects those that count.
    error_meaning : str
        A sentence on the column ``error`` of ``ValueEvaluation.per_sample``.
    """

    recognise: Callable[[Table, ColumnMapping], Match]
    read: Callable[[Table, ColumnMapping], RawPredictions]
    evaluate: Callable[[RawPredictions], ValueEvaluation]
    error_meaning: str
    has_classes: bool = False


def value_predictions(
    columns: Sequence[Column],
    used: Mapping[Role, Column],
    truth: list[str],
    predicted: Floats,
    faults: Mapping[str, Flags],
) -> RawPredictions:
    """Build the rows of a table whose ``used`` columns have roles.

    ``faults`` marks the rows that cannot be scored, by the reason. The first reason counts. A
    code for a missing value, such as -999, comes before them.
    """
    if len(set(used.values())) < len(used):
        cause = f"One column is given two roles: {listed(names_of(used.values()))}"
        raise refuse(cause, "Name another with its option, such as --prediction-column.")
    raw = RawPredictions([], truth, predicted[:, None], positive=None)
    raw.resolved_columns = ResolvedColumns({role: (each.name,) for role, each in used.items()})
    describe(raw, without(columns, used.values()))
    codes = {
        f"{column.name} holds a code for a missing value": missing_codes(column.numbers)
        for column in used.values()
    }
    faults = codes | dict(faults)
    raw.columns[FAULT] = np.select(list(faults.values()), list(faults), "").tolist()
    raw.problems += columns[0].table.problems()
    return raw


def scored_rows(raw: RawPredictions) -> tuple[Ints, dict[str, Any]]:
    """Return the rows to score, and the fields that every ``ValueEvaluation`` has."""
    assert raw.scores is not None
    (rows, problems), (table, row_id_prefix) = held_out_rows(raw), sample_table(raw)
    return rows, {
        "samples": Samples(table, rows),
        "problems": (*id_problems(raw), *guessed_columns(raw.resolved_columns), *problems),
        "y_pred": raw.scores[rows, 0],
        "row_id_prefix": row_id_prefix,
        "resolved_columns": raw.resolved_columns,
        "granularity": granularity_of(raw),
    }
