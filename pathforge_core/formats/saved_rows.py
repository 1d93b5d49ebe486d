"""The rows of a table of saved metrics: the settings of each, and its held-out values."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pathforge_core.formats.predictions import roles
from pathforge_core.formats.saved_metrics import (
    MetricColumn,
    metric_column,
    parse_value,
    split_named,
)
from pathforge_core.formats.table import Table, cell_text
from pathforge_core.model.outcomes import Bounds
from pathforge_core.model.problem import Problem, note, refuse, warn
from pathforge_core.model.saved import SavedValue
from pathforge_core.model.settings import FOLD, METHOD, REPEAT, is_fold, is_repeat
from pathforge_core.model.text import as_number, count, folded

#: The better split comes first. Beside ``val_auc``, a plain ``auc`` is on the training samples.
SPLIT_ORDER = ("test", "val", "")

_NUMBERED = re.compile(r"(?:(?:k?fold|split|cv|k)[_= -]?)?([0-9]+)(?:\.0)?", re.IGNORECASE)
_MEANS, _SPREADS = roles.MEAN_WORDS - {"sum"} | {"point"}, roles.SPREAD_WORDS
_COHORT_WORDS = roles.TASK_WORDS | {"data", "target", "test", "cancer", "gene", "project", "site"}
_LOG_WORDS = frozenset(("epoch", "epochs", "step", "iter", "iteration", "threshold", "cutoff"))
_COUNT_WORDS = _LOG_WORDS | {"loss", "count", "samples", "train", "test", "val", "pos", "neg", "n"}
_REPEAT_KEYS = ("run", "run_id", "cv_iter", "round")
_VAGUE_NAMES = ("pcc",)
_CLASS_KEYS = frozenset(("class", "class_name", "label", "taxon", "support"))
#: Saved values are often computed in single precision.
_MIN_TOLERANCE = 1e-6
#: More rows than this, which nothing names, are not taken for folds.
_MAX_UNNAMED_FOLDS = 20

#: The texts of each column, by its normalised name.
_Columns = dict[str, list[str]]


class SavedRow(NamedTuple):
    settings: tuple[tuple[str, str], ...]
    values: Mapping[str, SavedValue]

    @property
    def split(self) -> str:
        return next(iter(self.values.values())).split


class SavedRows(NamedTuple):
    rows: list[SavedRow]
    #: The settings that name data sets or tasks, rather than methods.
    cohort_settings: tuple[str, ...]
    problems: list[Problem]


def saved_rows(table: Table, split: str, bounds: Mapping[str, Bounds]) -> SavedRows:
    """Return the rows that have a value of a metric in ``bounds``.

    ``split`` is that of the values whose row and column name none.
    If the table is no such summary, raise an ``InputError`` whose cause says what it is.
    """
    metrics, others = dict[int, MetricColumn](), _Columns()
    for position, name in enumerate(table.header):
        if (column := metric_column(name)) and column.metric in bounds:
            metrics[position] = column
        else:
            others.setdefault(folded(name).removeprefix("unnamed:_0"), table.texts(position))
    # Among other unknown columns of results, such a name more likely is that of a method.
    is_vague = all(folded(table.header[at]) in _VAGUE_NAMES for at in metrics)
    has_other_results = is_vague and any(_holds_results(*each) for each in others.items())
    if not metrics or not table.lines or has_other_results:
        raise refuse("a summary or log with no per-sample predictions and no known metric", "")
    splits = _pop_splits(others) or [split] * len(table.lines)
    settings, problems = _settings(others, splits)
    values, doubts = _values(table, metrics, splits, bounds)
    keys = [tuple((name, settings[name][row]) for name in settings) for row in range(len(splits))]
    aggregates = _aggregate_rows(settings)
    best: dict[tuple[tuple[str, str], ...], list[SavedRow]] = {}
    for split in SPLIT_ORDER:
        found: dict[tuple[tuple[str, str], ...], list[SavedRow]] = {}
        for row, key in enumerate(keys):
            if row not in aggregates and key not in best and (of_row := values.get((row, split))):
                found.setdefault(key, []).append(SavedRow(key, of_row))
        best |= found
    if not best:
        raise refuse("a summary with no value for validation or test samples", "")
    if aggregates:
        cause = f"{count(len(aggregates), 'row')} for a mean, a spread or an ensemble left out"
        problems.append(note(cause, found=aggregates.values()))
    if unread := [name for name in others if _names_another_measure(name)]:
        problems.append(note("Columns of other sets or targets are not read", found=unread))
    cohorts = (name for name in settings if roles.words(name) & _COHORT_WORDS)
    return SavedRows(
        [row for rows in best.values() for row in rows],
        tuple(name for name in cohorts if not roles.words(name) & roles.RUN_WORDS),
        problems + doubts,
    )


def _holds_results(name: str, texts: Sequence[str]) -> bool:
    is_measured = bool(name) and _is_numeric(texts) and not _is_hyperparameter(name, texts)
    return is_measured and not _names_a_measurement(name) and any("." in text for text in texts)


def _names_another_measure(name: str) -> bool:
    """Return whether a name is a metric's with another word, as ``external_auc`` is."""
    first, _, rest = name.partition("_")
    is_spread = bool(roles.words(name) & (_SPREADS | {"ci", "low", "high", "max", "min"}))
    return not is_spread and bool(metric_column(rest) or (rest and metric_column(first)))


def _pop_splits(columns: _Columns) -> list[str]:
    """Remove the column that says train, val or test in every row, and return those."""
    for name, texts in columns.items():
        if all(folded(text) in roles.SPLIT_WORDS for text in set(texts)):
            return list(map(split_named, columns.pop(name)))
    return []


def _settings(columns: _Columns, splits: list[str]) -> tuple[_Columns, list[Problem]]:
    """Choose the columns that name the rows. Others, such as times and counts, are dropped."""
    index = columns.pop("", [])
    settings: _Columns = {}

    def distinct(*more: list[str]) -> int:
        return len(set(zip(splits, *settings.values(), *more, strict=True)))

    for name, texts in columns.items():
        if (name == "folds" and len(set(texts)) > 1) or is_fold(name, texts[0]):
            settings.setdefault(FOLD, _as_numbers(texts))
        elif name in _REPEAT_KEYS and _is_numeric(texts):
            settings.setdefault(REPEAT, texts)
        elif is_repeat(name, "") or (_names_a_setting(name) and not _is_numeric(texts)):
            settings[name] = texts
    if not _is_numeric(index) and sum(map(bool, map(_NUMBERED.fullmatch, index))) > 1:
        settings.setdefault(FOLD, _as_numbers(index))
    elif not _is_numeric(index):
        columns = {METHOD: index, **columns}
    if distinct() < len(splits) and not _CLASS_KEYS.isdisjoint(columns):
        raise refuse("a summary of each class", "")
    logged = (texts for name, texts in columns.items() if name in _LOG_WORDS)
    if any(distinct(texts) > distinct() and len(set(texts)) > 3 for texts in logged):
        raise refuse("a training log or a summary by threshold, with no per-sample predictions", "")
    for name, texts in sorted(columns.items(), key=lambda column: _is_numeric(column[1])):
        repeats = len(set(texts)) <= len(texts) / 2
        could_name = not _is_numeric(texts) or repeats or _is_hyperparameter(name, texts)
        if could_name and not _names_a_measurement(name) and distinct(texts) > distinct():
            settings.setdefault(name, texts)
    if settings or distinct() == len(splits):
        return settings, []
    if len(splits) > _MAX_UNNAMED_FOLDS or any("loss" in name for name in columns):
        raise refuse(
            "a training log or a summary of unnamed rows, with no per-sample predictions", ""
        )
    cause = f"No column names the {len(splits)} rows, so they are taken for folds"
    problem = warn(cause, "If they are not, add a column such as method or dataset.")
    return {FOLD: list(map(str, range(len(splits))))}, [problem]


def _names_a_setting(name: str) -> bool:
    return bool(roles.words(name) & (roles.RUN_WORDS | roles.TASK_WORDS)) and "_" not in name


def _names_a_measurement(name: str) -> bool:
    measured = roles.METRIC_WORDS - {"lr", "loss"} | _SPREADS | {"time", "date", "timestamp", "ci"}
    return bool(roles.words(name) & measured)


def _is_hyperparameter(name: str, texts: Sequence[str]) -> bool:
    """Return whether a column of numbers looks chosen, as 0.001 and 16 do, and not measured."""
    digits = (len(re.sub(r"e.*|\D", "", text.lower()).strip("0")) for text in texts)
    return max(digits) <= 3 and roles.words(name).isdisjoint(_COUNT_WORDS)


def _is_numeric(texts: Sequence[str]) -> bool:
    return all(not text or not math.isnan(parse_value(text)[0]) for text in texts)


def _as_numbers(folds: Sequence[str]) -> list[str]:
    """Write ``Fold 01`` as ``1``, and leave other texts alone."""
    matches = map(_NUMBERED.fullmatch, folds)
    return [str(int(m[1])) if m else text for m, text in zip(matches, folds, strict=True)]


def _aggregate_rows(settings: _Columns) -> dict[int, str]:
    """Find the rows that sum others up, and the word that marks each."""
    rows: dict[int, str] = {}
    for name, texts in settings.items():
        words = list(map(roles.words, texts))
        if is_repeat(name, "0") and any(map(as_number, texts)):
            marked = [not (as_number(text) or "").isdecimal() for text in texts]
        elif any(each and each <= _SPREADS - {"median"} for each in words):
            # Where only a mean and its spread were saved, the mean is the result.
            has_others = any(not each <= _MEANS | _SPREADS for each in words)
            dropped = _MEANS | _SPREADS if has_others else _SPREADS
            if not has_others and {"point"} in words:  # The mean is then that of a bootstrap.
                dropped |= _MEANS - {"point"}
            marked = [bool(each) and each <= dropped for each in words]
        else:
            is_cohort = bool(roles.words(name) & _COHORT_WORDS) and len(set(texts)) > 1
            marked = [is_cohort and bool(each) and each <= _MEANS for each in words]
        rows |= {row: texts[row] or "(blank)" for row, is_one in enumerate(marked) if is_one}
    return rows


def _values(
    table: Table,
    metrics: Mapping[int, MetricColumn],
    splits: Sequence[str],
    bounds: Mapping[str, Bounds],
) -> tuple[dict[tuple[int, str], dict[str, SavedValue]], list[Problem]]:
    """Return the values by row and split, and warn of those that cannot be taken as they are."""
    values: dict[tuple[int, str], dict[str, SavedValue]] = {}
    impossible, mixed = [], []
    for position in sorted(
        metrics, key=lambda at: (not metrics[at].has_one_definition, metrics[at].extra_words)
    ):
        column, name = metrics[position], table.header[position]
        low, high = bounds[column.metric]
        # Only a metric without an upper bound can be in the thousands.
        cells = table.texts(position) if high < math.inf else table.plain_cells(position)
        parsed = list(map(parse_value, map(cell_text, cells)))
        known = [value for value, _ in parsed if not math.isnan(value)]
        are_percent = low > -math.inf and high == 1 < 2 < max(known, default=0) <= 100
        mixed += [name] if are_percent and any(0 < value <= 1 for value in known) else []
        # Trailing zeros are often dropped, so the longest number shows the column's precision.
        rounding = min((each for _, each in parsed if each), default=0)
        for row, (value, _) in enumerate(parsed):
            scale = 0.01 if are_percent and abs(value) > 1 else 1
            split, value = column.split or splits[row], scale * value
            exact = scale * rounding + _MIN_TOLERANCE if column.has_one_definition else None
            if low <= value <= high + 1e-9:
                saved = SavedValue(value, name, split, exact)
                values.setdefault((row, split), {}).setdefault(column.metric, saved)
            elif not math.isnan(value) and split != "train":
                impossible.append(f"{name} = {value:g} in row {table.lines[row]}")
    cause = f"{count(len(impossible), 'saved value')} left out, as the metric cannot have it"
    problems = [
        warn(cause, "Tools write -1 for a fold with one class.", found=impossible),
        warn("Only the values above 1 are taken for percentages", "Use one scale.", found=mixed),
    ]
    return values, [problem for problem in problems if problem.examples]
