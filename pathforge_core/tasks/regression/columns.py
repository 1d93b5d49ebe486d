"""Reading a table's true and predicted values."""

import numpy as np

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.table import Table
from pathforge_core.model.numbers import numbers_of
from pathforge_core.model.problem import refuse
from pathforge_core.model.resolved_columns import Role
from pathforge_core.model.rule import Rule
from pathforge_core.model.text import count
from pathforge_core.tasks.rows import row_names
from pathforge_core.tasks.values import position_of, value_predictions


def read(table: Table, rule: Rule) -> RawPredictions:
    used: dict[Role, int] = {
        "value": position_of(table, rule, "label"),
        "prediction": position_of(table, rule, "prediction"),
    }
    numbers = {role: table.numbers(position) for role, position in used.items()}
    truth, predicted = numbers.values()
    faults = {
        "the true value is missing": ~np.isfinite(truth),
        "the true value is one to ignore": np.isin(truth, numbers_of(rule.ignore_label)),
        "the prediction is missing": np.isnan(predicted),
    }
    raw = value_predictions(table, rule, used, list(map(repr, truth.tolist())), numbers, faults)
    if len(rows := np.flatnonzero(np.isinf(predicted) & np.isfinite(truth))):
        raise refuse(
            "infinite-prediction",
            f"{rule.prediction} is infinite in {count(len(rows), 'row')}, and so is the error",
            "Check the model, or leave those cells blank to score the other rows.",
            found=map(row_names(raw).__getitem__, rows.tolist()),
        )
    return raw
