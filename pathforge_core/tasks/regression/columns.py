"""Finding a table's true and predicted values, and telling numbers from numbered classes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions import evidence, roles
from pathforge_core.formats.predictions.column import (
    Column,
    column_named,
    columns_of,
    names_of,
    without,
)
from pathforge_core.formats.predictions.label_columns import has_named_outputs
from pathforge_core.formats.predictions.model import RawPredictions, ambiguous
from pathforge_core.formats.table import Table
from pathforge_core.model.arrays import Floats
from pathforge_core.model.column_mapping import ColumnMapping, Role
from pathforge_core.model.labels import NO_CLASS
from pathforge_core.model.numbers import numbers_of
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.text import count
from pathforge_core.tasks.rows import row_names
from pathforge_core.tasks.values import Match, value_predictions

_ERROR_WORDS = frozenset(("loss", "error", "err", "residual", "residuals", "diff", "ae", "se"))
_SPREAD_WORDS = frozenset(("std", "sd", "var", "lower", "upper", "low", "high", "uncertainty"))
_COORDINATES = ("x", "y", "loc_x", "loc_y", "row", "col")
#: Up to this many whole values, predictions among them are classes. From the second number on,
#: values that follow each other closely are a measurement.
_FEW_VALUES, _MANY_VALUES = 10, 21
#: A classifier is right at least this many times as often as it is one off to either side.
_SPIKE = 3


def recognise(table: Table, mapping: ColumnMapping) -> Match:
    if mapping.confidence or mapping.score_kind or mapping.class_names or len(mapping.scores) > 1:
        return "no"
    columns = columns_of(table)
    try:
        if not (predictions := _predictions(columns, mapping)):
            # The models' columns may go by their own names. The user is then asked for those.
            is_measured = any(_is_true_value(column) for column in columns)
            return "yes" if is_measured and sum(c.has_fractions for c in columns) > 1 else "no"
        truths, is_named = _truths(without(columns, predictions), predictions[0], mapping)
    except InputError:
        return "no"
    rest = without(columns, [*truths, *predictions])
    if any(roles.names_model_output(c.name) and c.words & roles.SCORE_WORDS for c in rest):
        return "no"
    is_probability = evidence.is_probability(predictions[0].sample)
    if not is_named and is_probability and any(len(c.labels) == 2 for c in rest):
        return "no"
    matches = {_by_values(truth, predictions[0], mapping, is_named=is_named) for truth in truths}
    return "yes" if "yes" in matches else "maybe" if "maybe" in matches else "no"


def read(table: Table, mapping: ColumnMapping) -> RawPredictions:
    columns = columns_of(table)
    numeric = [c for c in columns if c.is_numeric and c.key not in roles.DESCRIPTIVE]
    if len(predictions := _predictions(columns, mapping)) != 1:
        others = predictions or [column for column in numeric if not _is_true_value(column)]
        raise ambiguous("the prediction", names_of(others), "--prediction-column")
    (prediction,) = predictions
    truths, is_named = _truths(without(columns, predictions), prediction, mapping)
    if len(truths) != 1:
        others = truths or without(numeric, predictions)
        raise ambiguous("the true value", names_of(others), "--label-column")
    (truth,) = truths
    for column in (truth, prediction):
        if not column.is_numeric:
            cause = f"The column {column.name} does not hold numbers"
            raise refuse(cause, "If it holds classes, give --task classification.")
    faults = {
        "the true value is missing": ~np.isfinite(truth.numbers),
        "the true value is one to ignore": np.isin(truth.numbers, numbers_of(mapping.ignore_label)),
        "the prediction is missing": np.isnan(prediction.numbers),
    }
    used: dict[Role, Column] = {"value": truth, "prediction": prediction}
    texts = list(map(repr, truth.numbers.tolist()))
    raw = value_predictions(columns, used, texts, prediction.numbers, faults)
    if len(rows := np.flatnonzero(np.isinf(prediction.numbers) & np.isfinite(truth.numbers))):
        raise refuse(
            f"{prediction.name} is infinite in {count(len(rows), 'row')}, and so is the error",
            "Check the model, or leave those cells blank to score the other rows.",
            found=map(row_names(raw).__getitem__, rows.tolist()),
        )
    if not is_named:
        raw.resolved_columns = replace(raw.resolved_columns, guessed=frozenset(["value"]))
    return raw


def _is_true_value(column: Column) -> bool:
    is_named = column.truth_name == roles.TruthName.CLEAR and column.has_fractions
    return is_named and len(np.unique(column.sample)) > _MANY_VALUES


def _predictions(columns: Sequence[Column], mapping: ColumnMapping) -> list[Column]:
    if name := mapping.prediction or next(iter(mapping.scores), ""):
        return [column_named(columns, name, "--prediction-column")]
    excluded = _ERROR_WORDS | _SPREAD_WORDS | roles.PROBABILITY_WORDS | {"top", "correct", "logit"}
    named = [
        column
        for column in columns
        if column.words & roles.PREDICTION_WORDS or column.key in ("output", "outputs")
        if column.is_numeric and not column.words & excluded and column.name != mapping.label
    ]
    return [column for column in named if column.key in roles.PREDICTED] or named


def _truths(
    columns: Sequence[Column], prediction: Column, mapping: ColumnMapping
) -> tuple[list[Column], bool]:
    """Return the candidates for the true value, and whether more than their values suggests it."""
    if mapping.label:
        return [column_named(columns_of(prediction.table), mapping.label, "--label-column")], True
    has_coordinates = {"x", "y"} <= {column.key for column in columns}
    free = [
        column
        for column in columns
        if column.key not in (*roles.DESCRIPTIVE, *(_COORDINATES if has_coordinates else ()))
        if not column.words & (_ERROR_WORDS | _SPREAD_WORDS | roles.PREDICTION_WORDS)
    ]
    numeric = [column for column in free if column.is_numeric]
    errors = [column for column in columns if column.is_numeric and column.words & _ERROR_WORDS]
    for named in (
        [c for c in free if c.truth_name <= roles.TruthName.STRONG or c.words & roles.TRUTH_WORDS],
        [column for column in numeric if has_named_outputs(column)],
        [column for column in free if column.truth_name <= roles.TruthName.LABEL],
        [c for c in numeric if any(_is_error(error, c, prediction) for error in errors)],
    ):
        if named:
            return named, True
    # A target with a name of its own, such as "age", has values like those that are predicted.
    middle = np.nanmedian(prediction.sample)
    return [
        column
        for column in numeric
        if np.nanmin(column.sample) <= middle <= np.nanmax(column.sample)
        if len(np.unique(column.sample)) > 2 and "id" not in column.words
    ], False


def _is_error(error: Column, truth: Column, prediction: Column) -> bool:
    gaps = abs(truth.sample - prediction.sample)
    return np.allclose(abs(error.sample), gaps, rtol=0.01, atol=0.006, equal_nan=True)


def _by_values(
    truth: Column, prediction: Column, mapping: ColumnMapping, *, is_named: bool
) -> Match:
    if not truth.is_numeric:
        return "no"
    known = np.isfinite(truth.sample) & np.isfinite(prediction.sample)
    known &= ~np.isin(truth.sample, numbers_of([*NO_CLASS, *mapping.ignore_label]))
    true, predicted = truth.sample[known], prediction.sample[known]
    if len(values := np.unique(true)) < 3:
        return "no"
    if not truth.could_label or (prediction.has_fractions and not prediction.could_label):
        is_for_classes = not truth.has_fractions and evidence.is_probability(predicted)
        is_grade = len(values) <= _FEW_VALUES and not truth.has_fractions
        return "no" if is_for_classes or (is_grade and not is_named) else "yes"
    return "no" if len(values) <= _FEW_VALUES else _by_whole_values(true, predicted)


def _by_whole_values(true: Floats, predicted: Floats) -> Match:
    """A classifier's mistakes land on any class, and a regression model's near the true value."""
    values = np.unique([true, predicted])
    gaps = abs(values.searchsorted(true) - values.searchsorted(predicted))
    is_right, is_wrong = gaps == 0, gaps > 0
    is_spike = is_right.sum() > _SPIKE * max(1, (gaps == 1).sum() / 2)
    if is_right.mean() >= 0.5 or is_spike:
        return "no"
    are_class_numbers = values[0] in (0, 1) and values[-1] - values[0] < 1.1 * len(values)
    if not _is_correlated(true[is_wrong], predicted[is_wrong]):
        return "no" if are_class_numbers else "maybe"
    return "maybe" if are_class_numbers and len(values) < _MANY_VALUES else "yes"


def _is_correlated(first: Floats, second: Floats) -> bool:
    if not (np.ptp(first) and np.ptp(second)):
        return False
    r = np.corrcoef(first, second)[0, 1]
    return bool(r > 0.3 and r * math.sqrt(len(first)) > 3)
