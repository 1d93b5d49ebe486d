"""The rows of a table of saved metrics: the settings of each, and its held-out values."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pathforge_core.formats.saved_metrics import (
    MetricColumn,
    metric_column,
    parse_value,
    split_named,
)
from pathforge_core.formats.table import Table, cell_text
from pathforge_core.model.outcomes import Bounds
from pathforge_core.model.problem import Problem, note, refuse, warn
from pathforge_core.model.rule import ROW_NUMBER, Rule
from pathforge_core.model.saved import SavedValue
from pathforge_core.model.settings import COHORT, FOLD, is_repeat
from pathforge_core.model.text import as_number, count
from pathforge_core.model.vocabulary import MEAN_WORDS, SPREAD_WORDS, words

#: The better split comes first. Beside ``val_auc``, a plain ``auc`` is on the training samples.
SPLIT_ORDER = ("test", "val", "")

NUMBERED_FOLD = re.compile(r"(?:(?:k?fold|split|cv|k)[_= -]?)?([0-9]+)(?:\.0)?", re.IGNORECASE)
_MEANS = MEAN_WORDS - {"sum"} | {"point"}
#: Saved values are often computed in single precision.
_MIN_TOLERANCE = 1e-6

#: The texts of each setting.
_Settings = dict[str, list[str]]


class SavedRow(NamedTuple):
    settings: tuple[tuple[str, str], ...]
    values: Mapping[str, SavedValue]

    @property
    def split(self) -> str:
        return next(iter(self.values.values())).split


class SavedRows(NamedTuple):
    rows: list[SavedRow]
    problems: list[Problem]


def saved_rows(table: Table, rule: Rule, bounds: Mapping[str, Bounds]) -> SavedRows:
    """Return the rows that have a held-out value of one of the rule's metrics.

    ``bounds`` has the range of each metric that exists.
    """
    settings = {
        name: list(map(str, range(len(table.lines))))
        if column == ROW_NUMBER
        else table.texts(table.position(column))
        for name, column in rule.run_columns
    }
    named = (table.texts(table.position(column)) for column in rule.named("split"))
    splits = list(map(split_named, next(named, [rule.samples or ""] * len(table.lines))))
    if rule.metric:
        table, settings, splits = _stacked(table, rule, settings, splits)
    if FOLD in settings:
        settings[FOLD] = _as_numbers(settings[FOLD])
    metrics = {
        table.position(column): _metric(name, bounds)
        for column, name in ([(rule.metric, rule.metric)] if rule.metric else rule.metrics)
    }
    values, problems = _values(table, metrics, splits, bounds)
    keys = [tuple((name, settings[name][row]) for name in settings) for row in range(len(splits))]
    aggregates = _aggregate_rows(settings, rule.cohorts)
    best: dict[tuple[tuple[str, str], ...], list[SavedRow]] = {}
    for split in SPLIT_ORDER:
        found: dict[tuple[tuple[str, str], ...], list[SavedRow]] = {}
        for row, key in enumerate(keys):
            if row not in aggregates and key not in best and (of_row := values.get((row, split))):
                found.setdefault(key, []).append(SavedRow(key, of_row))
        best |= found
    if not best:
        raise refuse(
            "training-summary", "a summary with no value for validation or test samples", ""
        )
    if aggregates:
        cause = f"{count(len(aggregates), 'row')} for a mean, a spread or an ensemble left out"
        problems.append(note("summary-rows", cause, found=aggregates.values()))
    return SavedRows([row for rows in best.values() for row in rows], problems)


def _metric(name: str, bounds: Mapping[str, Bounds]) -> MetricColumn:
    if (column := metric_column(name)) is None or column.metric not in bounds:
        raise refuse(
            "unknown-metric",
            f"There is no metric {name!r}",
            f"The metrics are {', '.join(bounds)}.",
        )
    return column


def _stacked(
    table: Table, rule: Rule, settings: _Settings, splits: list[str]
) -> tuple[Table, _Settings, list[str]]:
    """Give each cell of a grid a row. Its column's name becomes the setting ``across``."""
    named = (*dict(rule.run_columns).values(), *rule.named("split", "ignore"), *dict(rule.where))
    taken = {table.position(name) for name in named if name != ROW_NUMBER}
    positions = [at for at in range(len(table.header)) if at not in taken]
    settings = {name: texts * len(positions) for name, texts in settings.items()}
    if len(positions) > 1:
        names = [table.reference(at) for at in positions for _ in table.lines]
        settings[rule.across or COHORT] = names
    cells = [cell for at in positions for cell in table.texts(at)]
    lines = list(table.lines) * len(positions)
    stacked = replace(table, header=[rule.metric], columns=[cells], lines=lines)
    return stacked, settings, splits * len(positions)


def _as_numbers(folds: Sequence[str]) -> list[str]:
    """Write ``Fold 01`` as ``1``, and leave other texts alone."""
    matches = map(NUMBERED_FOLD.fullmatch, folds)
    return [str(int(m[1])) if m else text for m, text in zip(matches, folds, strict=True)]


def _aggregate_rows(settings: _Settings, cohorts: Sequence[str]) -> dict[int, str]:
    """Find the rows that sum others up, and the word that marks each."""
    rows: dict[int, str] = {}
    for name, texts in settings.items():
        tokens = list(map(words, texts))
        if is_repeat(name, "0") and any(map(as_number, texts)):
            marked = [not (as_number(text) or "").isdecimal() for text in texts]
        elif any(each and each <= SPREAD_WORDS - {"median"} for each in tokens):
            # Where only a mean and its spread were saved, the mean is the result.
            has_others = any(not each <= _MEANS | SPREAD_WORDS for each in tokens)
            dropped = _MEANS | SPREAD_WORDS if has_others else SPREAD_WORDS
            if not has_others and {"point"} in tokens:  # The mean is then that of a bootstrap.
                dropped |= _MEANS - {"point"}
            marked = [bool(each) and each <= dropped for each in tokens]
        else:
            is_cohort = name in (*cohorts, COHORT) and len(set(texts)) > 1
            marked = [is_cohort and bool(each) and each <= _MEANS for each in tokens]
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
    for position, column in metrics.items():
        name = table.header[position]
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
        warn(
            "impossible-values",
            cause,
            "Tools write -1 for a fold with one class.",
            found=impossible,
        ),
        warn(
            "mixed-percentages",
            "Only the values above 1 are taken for percentages",
            "Use one scale.",
            found=mixed,
        ),
    ]
    return values, [problem for problem in problems if problem.examples]
