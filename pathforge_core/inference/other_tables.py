"""Recognising the tables that lie among predictions but hold none: summaries, splits and logs."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from pathforge_core.formats.saved_metrics import metric_column
from pathforge_core.inference import classifier
from pathforge_core.inference.column import Column, Columns, names_of, sum_to_one, without
from pathforge_core.inference.label_columns import any_pair
from pathforge_core.inference.roles import candidates
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import Rule

SPLIT_LIST = "a list of the samples in each split"
NO_PREDICTIONS = "a table with no column of predictions"

_COUNTS = ("count", "counts", "n", "freq", "frequency")
#: Fewer rows than this say too little about a table.
_MIN_ROWS = 3
_MAX_METRICS, _MAX_GRID_ROWS = 20, 200


def is_summary(given: Columns) -> bool:
    """Return whether the rows hold metrics for folds, epochs or classes, rather than samples."""
    if _is_confusion_matrix(columns := given.all):
        return True
    rest = without(columns, metrics := candidates("metric", columns))
    if not metrics or any(map(_is_per_sample, rest)):
        has_truth = any(column.truth_name <= v.TruthName.STRONG for column in columns)
        return any(map(_lists_metrics, columns[:4])) and not has_truth
    has_outputs = any(v.names_model_output(column.name) for column in rest)
    if has_outputs and all("loss" in column.words for column in metrics):
        return False
    if any(column.key == "epoch" and not column.repeats for column in columns) and not has_outputs:
        return True
    with suppress(InputError):
        truth = given.named(classifier.infer(given, Rule()).label)
        has_labels = truth and truth.repeats and truth not in metrics
        return not has_labels and any("loss" not in column.words for column in metrics)
    has_labels = any(column.repeats for column in candidates("label", columns))
    return not (has_labels and all("loss" in column.words for column in metrics))


def is_grid(columns: Sequence[Column], file_name: str) -> bool:
    """Return whether a table's rows name methods or data sets, and it else holds only results."""
    rows = list(takewhile(lambda column: not column.has_fractions, columns))
    cells = columns[len(rows) :]
    if not rows or len(cells) < 2 or not columns[0].table.has_header or rows[0].is_numeric:
        return False
    named = v.OUTPUT_WORDS | v.TRUTH_WORDS | v.LABEL_WORDS | v.METRIC_WORDS
    if any(column.words & named or metric_column(column.name) for column in columns):
        return False
    is_of_samples = any(
        column.key in v.DESCRIPTIVE - {"", "split", "fold", "seed"} for column in rows
    )
    is_told = rows[0].words & (v.RUN_WORDS | v.TASK_WORDS) or metric_in(file_name)
    is_indexed = not rows[0].key and len(rows[0].texts) <= _MAX_GRID_ROWS
    if is_of_samples or not (is_told or is_indexed) or not all(c.is_numeric for c in cells):
        return False
    return not sum_to_one(cells)


def metric_in(file_name: str) -> str:
    """Return the metric that a name such as ``forest_rmse`` gives, unless it is of a spread."""
    names = [word for word in v.words(file_name) if metric_column(word)]
    is_plain = len(names) == 1 and not v.words(file_name) & (
        v.SPREAD_WORDS | {"rank", "ranks", "p"}
    )
    return names[0] if is_plain else ""


def other_content(given: Columns, file_name: str) -> str:
    """Say what a table holds if no choice of columns could make predictions of it, or else ""."""
    columns = [column for column in given.all if column.key not in v.COUNTERS]
    if columns and all(column.key in v.SPLIT_WORDS for column in columns):
        return SPLIT_LIST
    has_truth = any(column.truth_name < v.TruthName.NONE for column in columns)
    names = v.words(file_name).union(*(column.words for column in columns))
    if {"fpr", "tpr"} <= names and not has_truth:
        return "the points of a ROC curve"
    if names & {"attention", "attn"} and all(c.truth_name >= v.TruthName.TARGET for c in columns):
        predicts = any(v.names_model_output(c.name) and c.key != "score" for c in columns)
        return "" if predicts else "attention scores"
    if len(given.all[0].texts) < _MIN_ROWS or any(v.names_model_output(c.name) for c in columns):
        return ""
    measures = [column for column in columns if column.has_fractions]
    has_labels = any(column.is_categorical for column in columns)
    has_probabilities = any(column.is_probability for column in measures)
    if (has_truth and measures) or (has_labels and has_probabilities) or any_pair(columns):
        return ""
    with suppress(InputError):
        classifier.infer(given, Rule())
        return ""
    is_split_list = names_a_split_list(" ".join(names)) and not names & v.PREDICTION_WORDS
    return SPLIT_LIST if is_split_list else NO_PREDICTIONS


def names_a_split_list(file_name: str) -> bool:
    return bool(v.words(file_name) & {"split", "splits", "indices", "ids", *v.SPLIT_WORDS})


def _lists_metrics(column: Column) -> bool:
    is_short = not column.is_numeric and len(column.labels) == len(column.texts) < _MAX_METRICS
    names = (column.name, *column.labels) if is_short else ()
    is_long = not column.is_numeric and 1 < len(column.labels) < _MAX_METRICS
    if is_long and 2 * sum(map(bool, map(metric_column, column.labels))) > len(column.labels):
        return True
    return column.key == "metric" or 3 * sum(map(bool, map(metric_column, names))) >= len(names) > 0


def _is_per_sample(column: Column) -> bool:
    if column.key in v.PREDICTED or v.names_only_score(column.name):
        return not column.words & {"best", "top"}
    return column.truth_name <= v.TruthName.STRONG and column.is_categorical


def _is_confusion_matrix(columns: Sequence[Column]) -> bool:
    """Detect a confusion matrix, either square or with one row of counts per pair of classes."""
    pair = [column for column in columns if column.key and column.key not in _COUNTS]
    if len(pair) == 2 and any(c.key in _COUNTS and _holds_counts(c) for c in columns):
        rows = set(zip(*(column.texts for column in pair), strict=True))
        return len(rows) == len(pair[0].texts) and pair[0].shares_classes(pair[1].labels)
    first, *rest = columns
    is_square = 1 < len(rest) == len(first.texts) and all(map(_holds_counts, rest))
    return is_square and len(set(first.coded(names_of(rest)).tolist()) - {-1}) == len(rest)


def _holds_counts(column: Column) -> bool:
    return column.is_numeric and not column.has_fractions
