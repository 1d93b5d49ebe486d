"""Recognising the tables that lie among predictions but hold none: summaries, splits and logs."""

from collections.abc import Sequence
from contextlib import suppress

from pathforge_core.formats.predictions import evidence, label_columns, roles
from pathforge_core.formats.predictions.column import Column, GivenRoles, names_of, without
from pathforge_core.formats.predictions.infer_roles import infer_roles
from pathforge_core.formats.saved_metrics import metric_column
from pathforge_core.formats.table import Table
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.problem import InputError

SPLIT_LIST = "a list of the samples in each split"
NO_PREDICTIONS = "a table with no column of predictions"

_COUNTS = ("count", "counts", "n", "freq", "frequency")
#: Fewer rows than this say too little about a table.
_MIN_ROWS = 3
_MAX_METRICS = 20
_ATTENTION_WORDS = frozenset(("attention", "attn"))


def is_summary(head: Table) -> bool:
    """Return whether the rows hold metrics for folds, epochs or classes, rather than samples."""
    given_roles = GivenRoles.of(head, ColumnMapping())
    if _is_confusion_matrix(given_roles.free):
        return True
    metrics = list(filter(_holds_a_metric, given_roles.free))
    if not metrics or any(_is_per_sample(column) for column in without(given_roles.free, metrics)):
        return any(map(_lists_metrics, given_roles.free[:4])) and not any(
            column.truth_name <= roles.TruthName.STRONG for column in given_roles.free
        )
    has_outputs = any(roles.names_model_output(c.name) for c in without(given_roles.free, metrics))
    if has_outputs and all("loss" in column.words for column in metrics):
        return False
    if any(c.key == "epoch" and not c.repeats for c in given_roles.free) and not has_outputs:
        return True
    with suppress(InputError):
        inferred = infer_roles(given_roles, ColumnMapping())
        has_labels = inferred.truth and inferred.truth.repeats and inferred.truth not in metrics
        return not has_labels and any("loss" not in column.words for column in metrics)
    return True


def other_content(head: Table, file_name: str) -> str:
    """Say what a table holds if no choice of columns could make predictions of it, or else ""."""
    given_roles = GivenRoles.of(head, ColumnMapping())
    columns = [column for column in given_roles.free if column.key not in roles.COUNTERS]
    if columns and all(column.key in roles.SPLIT_WORDS for column in columns):
        return SPLIT_LIST
    has_truth = any(column.truth_name < roles.TruthName.NONE for column in columns)
    names = roles.words(file_name).union(*(column.words for column in columns))
    if {"fpr", "tpr"} <= names and not has_truth:
        return "the points of a ROC curve"
    if names & _ATTENTION_WORDS and not any(c.truth_name < roles.TruthName.TARGET for c in columns):
        predicts = any(roles.names_model_output(c.name) and c.key != "score" for c in columns)
        return "" if predicts else "attention scores"
    if len(head.lines) < _MIN_ROWS or any(roles.names_model_output(c.name) for c in columns):
        return ""
    measures = [column for column in columns if column.has_fractions]
    has_labels = any(column.could_label and column.repeats for column in columns)
    has_probabilities = any(evidence.is_probability(column.sample) for column in measures)
    if (has_truth and measures) or (has_labels and has_probabilities):
        return ""
    if label_columns.any_pair(columns):
        return ""
    with suppress(InputError):
        infer_roles(given_roles, ColumnMapping())
        return ""
    is_split_list = names_a_split_list(" ".join(names)) and not names & roles.PREDICTION_WORDS
    return SPLIT_LIST if is_split_list else NO_PREDICTIONS


def names_a_split_list(file_name: str) -> bool:
    return bool(roles.words(file_name) & {"split", "splits", "indices", "ids", *roles.SPLIT_WORDS})


def _holds_a_metric(column: Column) -> bool:
    if column.words & roles.METRIC_WORDS and column.is_numeric:
        return True
    return metric_column(column.name) is not None


def _lists_metrics(column: Column) -> bool:
    is_short = not column.is_numeric and len(column.labels) == len(column.texts) < _MAX_METRICS
    names = (column.name, *column.labels) if is_short else ()
    return column.key == "metric" or 3 * sum(map(bool, map(metric_column, names))) >= len(names) > 0


def _is_per_sample(column: Column) -> bool:
    if column.key in roles.PREDICTED or roles.names_only_score(column.name):
        return not column.words & {"best", "top"}
    return column.truth_name <= roles.TruthName.STRONG and column.could_label and column.repeats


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
