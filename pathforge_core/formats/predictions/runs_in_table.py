"""Splitting a table's rows into runs, one for each combination of settings."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.column import Column, GivenRoles, names_of, without
from pathforge_core.formats.predictions.evidence import MIN_EVIDENCE_ROWS
from pathforge_core.formats.predictions.label_columns import has_named_outputs, named_true_labels
from pathforge_core.formats.predictions.roles import (
    PART_WORDS,
    RUN_WORDS,
    SUBSAMPLE_WORDS,
    TASK_WORDS,
)
from pathforge_core.formats.table import Table
from pathforge_core.model.arrays import Ints
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.settings import COHORT_COLUMNS, is_fold, is_repeat
from pathforge_core.model.text import folded, natural_key

#: The values of the settings that pick one run's rows, by column name.
RunSettings = tuple[tuple[str, str], ...]

MAX_RUNS = 2000
#: The least share of the samples that a method must cover. It allows for one failed fold.
_MIN_COVERAGE = 0.75
#: Repeated ids call for a split from this share of the rows. Up to the second, they are accidents.
_MANY_REPEATS, _FEW_REPEATS = 0.2, 0.02
#: How many columns are tried as those that separate repeated ids, and how many of them together.
_MAX_CANDIDATES, _MAX_TOGETHER = 12, 3
#: Whole rows are compared in tables of up to this many columns.
_MAX_COLUMNS_COMPARED = 50
#: Row numbers, which may restart within a table and so do not identify samples.
_ROW_NUMBERS = ("rownames", "name", "roi", "", "index", "idx", "unnamed:_0")
_GROUPS = (*roles.BY_ROLE["patient"], *roles.BY_ROLE["case"])
_OUTPUT_WORDS = roles.PREDICTION_WORDS | roles.SCORE_WORDS | {"correct"}
_SIZE_WORDS = frozenset(("size", "px", "mpp", "um"))


class RunsInTable(NamedTuple):
    #: The number of rows of each run. It is empty if the table is a single run.
    sizes: dict[RunSettings, int]
    #: The settings that change the samples or their labels, as a task does and a method does not.
    cohort_settings: tuple[str, ...] = ()
    #: Those that do so by numbering the splits of one set of samples, under any name.
    fold_settings: tuple[str, ...] = ()
    #: The number of rows that belong to none of the runs.
    unassigned_rows: int = 0
    #: A column that is named like an id but numbers the rows of all runs, and so matches none.
    row_numbers: tuple[str, ...] = ()


def may_hold_several_runs(head: Table) -> bool:
    return head.has_header and bool(_candidates(GivenRoles.of(head, ColumnMapping()).free))


def runs_in_table(table: Table) -> RunsInTable:
    """Find the settings under which samples recur, and count each combination's rows."""
    columns = GivenRoles.of(table, ColumnMapping()).free
    positions, rows = _on_the_same_samples(columns, sample := _sample_id(columns))
    chosen, truth = [columns[position] for position in positions], _truth(columns)
    candidates = without(_candidates(columns), [sample, truth, *chosen])
    candidates = [c for c in candidates if not _is_part(c) and not _is_split(c)]
    if sample is None:
        sample = next((column for column in columns if column.key in _GROUPS), None)
    further = _separating(sample, truth, chosen, candidates, columns)
    has_ids = sample and sample.key in roles.DESCRIPTIVE and sample.key not in _ROW_NUMBERS
    recurring = [] if has_ids else _repeating_whole_rows(columns, candidates)
    tasks = [column for column in candidates if recurring and column.words & TASK_WORDS]
    further += _adding_runs([*recurring, *tasks], [*chosen, *further])
    if further:
        chosen = sorted([*chosen, *further], key=lambda column: column.position)
        groups = _groups(chosen, len(table.lines))
        rows = np.flatnonzero(np.bincount(groups)[groups] > 1)
    keys = list(zip(*(column.texts for column in chosen), strict=True))
    sizes, names = Counter(keys), names_of(chosen)
    found = {keys[row] for row in rows.tolist()} if chosen else set()
    ordered = sorted(found, key=lambda values: list(map(natural_key, values)))
    on_the_same_rows = without(recurring, tasks)
    changing = [
        c
        for c in without(chosen, on_the_same_rows)
        if _changes_the_samples(c, chosen, sample, truth, columns)
    ]
    folds = [column for column in changing if _numbers_splits(column, sample, truth)]
    return RunsInTable(
        {tuple(zip(names, values, strict=True)): sizes[values] for values in ordered},
        tuple(names_of(without(changing, folds))),
        tuple(names_of(folds)),
        len(keys) - sum(map(sizes.__getitem__, found)),
        tuple(c.name for c in columns if chosen and sample and _numbers_the_rows(c)),
    )


def rows_by_run(table: Table, names: Sequence[str]) -> dict[tuple[str, ...], list[int]]:
    """Return the rows that have each combination of values in these columns."""
    columns = (table.texts(table.header.index(name)) for name in names)
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, values in enumerate(zip(*columns, strict=True)):
        rows.setdefault(values, []).append(row)
    return rows


def _on_the_same_samples(
    columns: Sequence[Column], sample: Column | None
) -> tuple[list[int], Ints]:
    """Find the columns under whose every value the same samples recur, and the rows that do."""
    table = columns[0].table
    rows = np.arange(len(table.lines))
    if sample:
        # A stray row, such as a row of units, would look like a run that lacks every sample.
        rows = np.flatnonzero(np.bincount(codes := sample.codes)[codes] > 1)
        if len(rows) < len(codes) / 2:
            return [], rows
        columns = GivenRoles.of(table.take(rows.tolist()), ColumnMapping()).free
        sample = columns[sample.position]
    truth = next(iter(_named_truths(columns)), None)
    candidates = [c for c in without(_candidates(columns), [sample]) if c.key != "split"]
    run_named = [column for column in candidates if column.words & RUN_WORDS]
    # A patient may well have a row for each stain, and a row number may start afresh in each fold.
    has_groups = any(column.key in _GROUPS for column in columns)
    chosen: list[Column] = []
    if sample and (truth is None or _is_fixed_by(truth.codes, sample.codes)):
        is_reliable_id = truth and sample.key not in (*_GROUPS, *_ROW_NUMBERS)
        chosen = _crossed_with(sample.codes, candidates if is_reliable_id else run_named)
    if truth and not chosen:
        chosen = _repeating(truth, run_named if has_groups else candidates, run_named)
    return [column.position for column in chosen], rows


def _separating(
    sample: Column | None,
    truth: Column | None,
    chosen: Sequence[Column],
    candidates: Sequence[Column],
    columns: Sequence[Column],
) -> list[Column]:
    """Return the columns that must join ``chosen`` so that no run has a sample twice."""
    size = len(columns[0].texts)
    named = [c for c in candidates if c.words & (RUN_WORDS | TASK_WORDS) and not c.is_numeric]
    # Tasks are never pooled, even on different samples. The table splits cohorts by itself.
    tasks = [c for c in named if c.words & TASK_WORDS and c.key not in COHORT_COLUMNS]
    if sample is None or sample.key in _ROW_NUMBERS:
        has_ids = any(not c.is_numeric and len(c.labels) > size * _MIN_COVERAGE for c in columns)
        others = [column for column in named if column.key not in COHORT_COLUMNS]
        return _adding_runs(tasks if has_ids else others, chosen)
    parts = [
        column
        for column in columns
        if (_is_subsample(column) or _is_part(column)) and not column.has_fractions
        if column.truth_name == roles.TruthName.NONE or column.name == "y"
        if column is not truth and not roles.names_prediction(column.name)
    ]

    def repeats(settings: Sequence[Column]) -> float:
        """Return the share of the rows whose sample has another row with the same settings."""
        return _share_repeated([sample, *parts, *chosen, *settings])

    if repeats([c for c in candidates if c.key in COHORT_COLUMNS]) < _MANY_REPEATS:
        return _adding_runs(tasks, chosen)
    samples = sample.codes
    if sample.key in _GROUPS and truth and _is_fixed_by(truth.codes, samples):
        # A patient's slides differ in many ways, but those do not repeat every patient.
        crossed = _crossed_with(samples, candidates)
        candidates = [c for c in candidates if c in crossed or c in named or _is_repeat(c)]
    varying = [column for column in candidates if not _is_fixed_by(column.codes, samples)]
    for together in range(1, _MAX_TOGETHER + 1):
        runs = {
            settings: _groups([*chosen, *settings], size).max() + 1
            for settings in combinations(varying[:_MAX_CANDIDATES], together)
            if repeats(settings) <= _FEW_REPEATS
        }
        if runs and min(runs.values()) <= min(MAX_RUNS, size / 4):
            further = list(min(runs, key=runs.__getitem__))
            break
    else:
        further = _adding_runs([column for column in named if column in varying], chosen)
    groups = _groups([*chosen, *further], size)
    further += _adding_runs(tasks, [*chosen, *further])
    rest = without(candidates, further) if further else []
    return further + [column for column in rest if _is_cohort_of_tasks(column, samples, groups)]


def _repeating_whole_rows(columns: Sequence[Column], candidates: Sequence[Column]) -> list[Column]:
    """Return the settings of a table whose samples have no id, or one of several columns.

    Rows that agree in everything else, a measured value included, are taken for one sample.
    """
    candidates = [c for c in candidates if not is_fold(c.name, c.texts[0])]
    if not candidates or len(columns) > _MAX_COLUMNS_COMPARED:
        return []
    inputs = [c for c in columns if not c.words & _OUTPUT_WORDS and c.repeats]
    if not any(column.has_fractions and not column.could_label for column in inputs):
        return []
    return [column for column in candidates if _separates_equal_rows(column, inputs)]


def _separates_equal_rows(column: Column, inputs: Sequence[Column]) -> bool:
    """Return whether most rows recur, and under other values of a column than chance would give.

    Rounded values recur as well, but then as often under one value of the column as under two.
    """
    keys = _groups(without(inputs, [column]), len(column.codes))
    twins, sizes = np.bincount(keys)[keys] - 1, np.bincount(column.codes)
    if np.mean(twins > 0) < _MIN_COVERAGE or sizes.min() < MIN_EVIDENCE_ROWS:
        return False
    by_chance = np.mean(1 - (1 - sizes[column.codes] / len(keys)) ** twins)
    return bool(_share_repeated(inputs) < by_chance / 2)


def _share_repeated(columns: Sequence[Column]) -> float:
    """Return the share of the rows that agree with another row in all of these columns."""
    keys = _groups(columns, len(columns[0].texts))
    return float(np.mean(np.bincount(keys)[keys] > 1))


def _adding_runs(columns: Sequence[Column], chosen: Sequence[Column]) -> list[Column]:
    """Keep each column that splits the runs which the earlier ones make."""
    kept: list[Column] = []
    for column in columns:
        groups = _groups([*chosen, *kept], len(column.texts))
        if groups.max() < _joint(groups, column.codes).max() < MAX_RUNS:
            kept.append(column)
    return kept


def _is_cohort_of_tasks(column: Column, samples: Ints, groups: Ints) -> bool:
    """Return whether a column divides the samples into cohorts, which not every run covers."""
    codes = column.codes
    if _is_repeat(column) or not codes.max() or not _is_fixed_by(codes, samples):
        return False
    pairs = _joint(groups, codes)
    if column.key in COHORT_COLUMNS or pairs.max() >= MAX_RUNS:
        return bool(pairs.max() < MAX_RUNS)
    is_incomplete = pairs.max() + 1 < (groups.max() + 1) * (codes.max() + 1)
    return bool(is_incomplete and np.bincount(pairs).min() >= MIN_EVIDENCE_ROWS)


def _changes_the_samples(
    column: Column,
    chosen: Sequence[Column],
    sample: Column | None,
    truth: Column | None,
    columns: Sequence[Column],
) -> bool:
    """Return whether runs that differ only in this column have other samples, labels or folds."""
    if column.words & RUN_WORDS or _is_repeat(column):
        return False
    if sample is None or column.words & TASK_WORDS:
        return bool(column.words & TASK_WORDS)
    samples, codes = sample.codes, column.codes
    others = _groups([sample, *without(chosen, [column])], len(samples))
    folds = [c for c in without(columns, chosen) if is_fold(c.name, c.texts[0])]
    if not all(_is_fixed_by(each.codes, others) for each in filter(None, (truth, *folds))):
        return True
    covered = np.bincount(codes[np.unique(_joint(codes, samples), return_index=True)[1]])
    return bool(np.median(covered) < (samples.max() + 1) * _MIN_COVERAGE)


def _numbers_splits(column: Column, sample: Column | None, truth: Column | None) -> bool:
    numbers = np.unique(column.numbers)
    counts_up = numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
    keeps_labels = sample and truth and _is_fixed_by(truth.codes, sample.codes)
    return bool(counts_up and keeps_labels and not column.words & TASK_WORDS)


def _truth(columns: Sequence[Column]) -> Column | None:
    """Return the column that is named as the true labels, or that outputs are named after."""
    referred = (column for column in columns if column.could_label and has_named_outputs(column))
    return next(iter([*_named_truths(columns), *referred]), None)


def _named_truths(columns: Sequence[Column]) -> list[Column]:
    return _true_values(columns) or named_true_labels(columns)


def _true_values(columns: Sequence[Column]) -> list[Column]:
    return [c for c in columns if c.truth_name <= roles.TruthName.STRONG and not c.could_label]


def _is_repeat(column: Column) -> bool:
    return is_repeat(column.name, column.texts[0])


def _is_split(column: Column) -> bool:
    """Return whether a column sets training, validation and test rows apart."""
    return all(folded(label) in roles.SPLIT_WORDS for label in column.labels)


def _sample_id(columns: Sequence[Column]) -> Column | None:
    """Return the id column with the most distinct values."""
    named = [c for c in columns if c.key in (*roles.ID, *roles.IMAGE) and c.key not in _ROW_NUMBERS]
    others = [
        column
        for column in columns
        if not column.has_fractions and column.truth_name == roles.TruthName.NONE
        if not column.words & (RUN_WORDS | TASK_WORDS | _OUTPUT_WORDS | SUBSAMPLE_WORDS)
        # A column without an id's name must repeat, or else it may be a line number.
        if MIN_EVIDENCE_ROWS <= len(column.labels) <= len(column.texts) * _MIN_COVERAGE
        if not column.is_numeric
        or column.words & {"id", "uid", "idx"}
        or column.key in _ROW_NUMBERS
    ]
    named = [column for column in named if not _numbers_the_rows(column)]
    return max(named or others, key=lambda column: len(column.labels), default=None)


def _numbers_the_rows(column: Column) -> bool:
    return column.key in roles.ID and column.is_numeric and all(np.diff(column.numbers) == 1)


def _is_part(column: Column) -> bool:
    return bool(column.words & PART_WORDS) and not column.words & (RUN_WORDS | _SIZE_WORDS)


def _is_subsample(column: Column) -> bool:
    """Return whether a column names part of a sample, as ``patch`` does but not ``patch_size``."""
    return bool(column.words & SUBSAMPLE_WORDS) and not column.words & (RUN_WORDS | _SIZE_WORDS)


def _candidates(columns: Sequence[Column]) -> list[Column]:
    """Return the columns that could be settings. Beside true values, ``target`` is one."""
    weakest_truth = roles.TruthName.STRONG if _true_values(columns) else roles.TruthName.LABEL
    return [
        column
        for column in columns
        if not column.words & _OUTPUT_WORDS and column.truth_name > weakest_truth
        if not _is_subsample(column)
        if column.key not in roles.DESCRIPTIVE
        or column.key in ("fold", "epoch", "step", "seed")
        or (column.key == "split" and not _is_split(column))
        if not column.has_fractions or len(np.unique(column.sample)) <= len(column.sample) / 4
        if len(set(column.texts)) <= min(MAX_RUNS, len(column.texts) / 2)
    ]


def _crossed_with(samples: Ints, candidates: Sequence[Column]) -> list[Column]:
    """Select columns whose every value covers nearly all samples, until no sample repeats."""
    chosen: list[Column] = []
    groups, size = np.zeros(len(samples), np.int64), samples.max() + 1

    def cover(groups: Ints) -> float:
        return np.bincount(np.unique(groups * size + samples) // size).min() / size

    for column in sorted(candidates, key=lambda column: -cover(column.codes)):
        if len(np.unique(groups * size + samples)) == len(samples):
            break
        finer = _joint(groups, column.codes)
        if groups.max() < finer.max() < MAX_RUNS and cover(finer) >= _MIN_COVERAGE and size > 1:
            groups = finer
            chosen.append(column)
    return sorted(chosen, key=lambda column: column.position)


def _repeating(
    truth: Column, candidates: Sequence[Column], run_named: Sequence[Column]
) -> list[Column]:
    """Take the columns whose values each have the same true labels, in the same order."""
    chosen: list[Column] = []
    groups = np.zeros(len(truth.texts), np.int64)
    for column in candidates:
        finer = _joint(groups, column.codes)
        if not groups.max() < finer.max() < MAX_RUNS or np.ptp(np.bincount(finer)):
            continue
        labels = truth.codes[finer.argsort(kind="stable")].reshape(finer.max() + 1, -1)
        is_informative = np.ptp(labels[0]) if column in run_named else _is_shuffled(labels[0])
        if is_informative and (labels == labels[0]).all():
            groups = finer
            chosen.append(column)
    return chosen


def _is_shuffled(labels: Ints) -> bool:
    """Return whether labels are neither sorted nor in a cycle, and so cannot recur by accident."""
    kinds = len(np.unique(labels))
    is_cycle = np.array_equal(labels[kinds:], labels[:-kinds])
    changes = int(np.count_nonzero(np.diff(labels)))
    return len(labels) >= MIN_EVIDENCE_ROWS and changes > kinds and not is_cycle


def _groups(columns: Sequence[Column], size: int) -> Ints:
    """Number the combinations of some columns' values from 0."""
    return reduce(_joint, (column.codes for column in columns), np.zeros(size, np.intp))


def _joint(first: Ints, second: Ints) -> Ints:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _is_fixed_by(labels: Ints, samples: Ints) -> bool:
    return bool(_joint(samples, labels).max() == samples.max())
