"""What the tasks share whose models predict one number for each sample."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pathforge_core.formats.predictions.metadata import describe
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.table import Table
from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.evaluation import ValueEvaluation
from pathforge_core.model.numbers import missing_codes
from pathforge_core.model.problem import refuse
from pathforge_core.model.resolved_columns import ResolvedColumns, Role
from pathforge_core.model.rule import Rule
from pathforge_core.model.samples import FAULT, Samples
from pathforge_core.model.task import Task
from pathforge_core.model.text import name_list
from pathforge_core.tasks.rows import granularity_of, held_out_rows, id_problems, sample_table


@dataclass(frozen=True, slots=True, eq=False, repr=False, kw_only=True)
class ValueTask(Task):
    """A task whose runs are tables with one predicted number in each row.

    To add one, give it a folder like ``tasks/regression``, a line in ``all_tasks.py``, and a module
    like ``inference/regression.py``. Its files are then aggregated, combined, ranked and tabulated
    as any others are.

    Parameters
    ----------
    read : callable (Table, Rule) -> RawPredictions
        Reads the columns that the rule names and calls ``value_predictions``.
    evaluate : callable (RawPredictions) -> ValueEvaluation
        Gets the rows after any transforms. ``scored_rows`` selects those that count.
    """

    read: Callable[[Table, Rule], RawPredictions]
    evaluate: Callable[[RawPredictions], ValueEvaluation]
    has_classes: bool = False


def position_of(table: Table, rule: Rule, *roles: str) -> int:
    """Find the column that has the first of these roles, or raise ``InputError``."""
    if not (names := rule.named(*roles)):
        raise refuse(
            "role-missing", f"No column is known to be the {roles[0]}", "Name it in the layout."
        )
    return table.position(names[0])


def value_predictions(
    table: Table,
    rule: Rule,
    used: Mapping[Role, int],
    truth: list[str],
    numbers: Mapping[Role, Floats],
    faults: Mapping[str, Flags],
) -> RawPredictions:
    """Build the rows of a table whose ``used`` columns have roles.

    ``numbers`` has the numbers of some of those roles, with the model's last. ``faults`` marks the
    rows that cannot be scored, by the reason. The first reason counts. A code for a missing value,
    such as -999, comes before them.
    """
    names = {role: table.reference(position) for role, position in used.items()}
    if len(set(used.values())) < len(used):
        cause = f"One column is given two roles: {name_list(names.values())}"
        raise refuse(
            "two-roles", cause, "Name another with its option, such as `prediction_column`."
        )
    raw = RawPredictions([], truth, list(numbers.values())[-1][:, None], positive=None)
    raw.resolved_columns = ResolvedColumns({role: (name,) for role, name in names.items()})
    describe(raw, table, rule)
    codes = {
        f"{names[role]} holds a code for a missing value": missing_codes(values)
        for role, values in numbers.items()
    }
    faults = codes | dict(faults)
    raw.columns[FAULT] = np.select(list(faults.values()), list(faults), "").tolist()
    raw.problems += table.problems()
    return raw


def scored_rows(raw: RawPredictions) -> tuple[Ints, dict[str, Any]]:
    """Return the rows to score, and the fields that every ``ValueEvaluation`` has."""
    assert raw.scores is not None
    (rows, problems), (table, row_id_prefix) = held_out_rows(raw), sample_table(raw)
    return rows, {
        "samples": Samples(table, rows),
        "problems": (*id_problems(raw), *problems),
        "y_pred": raw.scores[rows, 0],
        "row_id_prefix": row_id_prefix,
        "resolved_columns": raw.resolved_columns,
        "granularity": granularity_of(raw),
    }
