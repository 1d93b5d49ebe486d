"""Finding a table's true and predicted values, and telling numbers from numbered classes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.model import ambiguous
from pathforge_core.inference.column import Column, Columns, Match, names_of, preferring, without
from pathforge_core.inference.label_columns import has_named_outputs
from pathforge_core.inference.roles import candidates
from pathforge_core.model import vocabulary as v
from pathforge_core.model.arrays import Floats
from pathforge_core.model.labels import NO_CLASS
from pathforge_core.model.numbers import numbers_of
from pathforge_core.model.problem import refuse
from pathforge_core.model.rule import Rule

_COORDINATES = ("x", "y", "loc_x", "loc_y", "row", "col")
#: Up to this many whole values, predictions among them are classes. From the second number on,
#: values that follow each other closely are a measurement.
_FEW_VALUES, _MANY_VALUES = 10, 21
#: A classifier is right at least this many times as often as it is one off to either side.
_SPIKE = 3


def recognise(given: Columns, rule: Rule) -> Match:
    is_for_classes = rule.named("confidence", "ranks") or rule.score_kind or rule.class_names
    if is_for_classes or len(given.scores) > 1:
        return "no"
    if not (predictions := _predictions(given)):
        # The models' columns may go by their own names. The user is then asked for those.
        is_measured = any(map(_is_true_value, given.all))
        return "yes" if is_measured and sum(c.has_fractions for c in given.all) > 1 else "no"
    truths, is_named = _truths(given, predictions)
    rest = without(given.free, [*truths, *predictions])
    if any(v.names_model_output(c.name) and c.words & v.SCORE_WORDS for c in rest):
        return "no"
    if not is_named and predictions[0].is_probability and any(len(c.labels) == 2 for c in rest):
        return "no"
    matches = {_by_values(truth, predictions[0], rule, is_named=is_named) for truth in truths}
    return "yes" if "yes" in matches else "maybe" if "maybe" in matches else "no"


def infer(given: Columns, rule: Rule) -> Rule:
    numeric = [c for c in given.free if c.is_numeric and c.key not in v.DESCRIPTIVE]
    if len(predictions := _predictions(given)) != 1:
        others = predictions or [column for column in numeric if not _is_true_value(column)]
        raise ambiguous("the prediction", names_of(others), "prediction")
    if len(truths := _truths(given, predictions)[0]) != 1:
        others = truths or without(numeric, predictions)
        raise ambiguous("the true value", names_of(others), "label")
    for column in (*truths, *predictions):
        if not column.is_numeric:
            cause = f"The column {column.name} does not hold numbers"
            raise refuse("not-numeric", cause, "If it holds classes, give `task` classification.")
    return replace(rule, label=truths[0].reference, prediction=predictions[0].reference, scores=())


def _is_true_value(column: Column) -> bool:
    is_named = column.truth_name == v.TruthName.CLEAR and column.has_fractions
    return is_named and len(np.unique(column.sample)) > _MANY_VALUES


def _predictions(given: Columns) -> list[Column]:
    named = candidates("predicted value", given.free)
    stated = [given.prediction] if given.prediction else list(given.scores[:1])
    return stated or preferring(named, lambda column: column.key in v.PREDICTED)


def _truths(given: Columns, predictions: Sequence[Column]) -> tuple[list[Column], bool]:
    """Return the candidates for the true value, and whether more than their values suggests it."""
    if given.label:
        return [given.label], True
    columns, prediction = without(given.free, predictions), predictions[0]
    has_coordinates = {"x", "y"} <= {column.key for column in columns}
    free = [
        column
        for column in columns
        if column.key not in (*v.DESCRIPTIVE, *(_COORDINATES if has_coordinates else ()))
        if not column.words & (v.ERROR_WORDS | v.BOUND_WORDS | v.PREDICTION_WORDS)
    ]
    numeric = [column for column in free if column.is_numeric]
    errors = [column for column in columns if column.is_numeric and column.words & v.ERROR_WORDS]
    for named in (
        [c for c in free if c.truth_name <= v.TruthName.STRONG or c.words & v.TRUTH_WORDS],
        [column for column in numeric if has_named_outputs(column)],
        [column for column in free if column.truth_name <= v.TruthName.LABEL],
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


def _by_values(truth: Column, prediction: Column, rule: Rule, *, is_named: bool) -> Match:
    if not truth.is_numeric:
        return "no"
    known = np.isfinite(truth.sample) & np.isfinite(prediction.sample)
    known &= ~np.isin(truth.sample, numbers_of([*NO_CLASS, *rule.ignore_label]))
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
