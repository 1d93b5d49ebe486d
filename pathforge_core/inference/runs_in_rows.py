"""Splitting a table's rows into runs: by the fewest columns under which no sample recurs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions.evidence import MIN_EVIDENCE_ROWS
from pathforge_core.inference.column import Column, Columns, combined, is_fixed_by, joint, without
from pathforge_core.inference.label_columns import has_named_outputs
from pathforge_core.inference.roles import candidates
from pathforge_core.model import vocabulary as v
from pathforge_core.model.arrays import Ints
from pathforge_core.model.rule import Rule
from pathforge_core.model.settings import COHORT_COLUMNS, FOLD, REPEAT, is_repeat
from pathforge_core.sources.predictions.source import MAX_RUNS

#: The least share of the samples that a method must cover. It allows for one failed fold.
_MIN_COVERAGE = 0.75
#: Repeated ids call for a split from this share of the rows. Up to the second, they are accidents.
_MANY_REPEATS, _FEW_REPEATS = 0.2, 0.02
#: Whole rows are compared in tables of up to this many columns.
_MAX_COLUMNS_COMPARED = 50
#: Row numbers, which may restart within a table and so do not identify samples.
_ROW_NUMBERS = ("rownames", "name", "roi", "", "index", "idx", "unnamed:_0")
_OWNERS = (*v.PATIENT, *v.CASE)
_OUTPUT_WORDS = v.OUTPUT_WORDS | {"correct"}


def possible_settings(columns: Sequence[Column]) -> list[Column]:
    """Return the columns that could be settings. Beside true values, ``target`` is one."""
    weakest_truth = v.TruthName.STRONG if candidates("value", columns) else v.TruthName.LABEL
    parts = [c for c in candidates("part", columns) if c.words & v.SUBSAMPLE_WORDS]
    return [
        column
        for column in without(columns, parts)
        if not column.words & _OUTPUT_WORDS and column.truth_name > weakest_truth
        if column.key not in v.DESCRIPTIVE
        or column.key in ("fold", "epoch", "step", "seed", "split")
        if not column.has_fractions or len(np.unique(column.sample)) <= len(column.sample) / 4
        if len(set(column.texts)) <= min(MAX_RUNS, len(column.texts) / 2)
        if not candidates("split", [column]) and not _restates_the_test_set(column, columns)
    ]


def _restates_the_test_set(column: Column, columns: Sequence[Column]) -> bool:
    """Where each training set goes with one test set, the latter names the samples."""
    tests = (each for each in columns if "train" in column.words and "train" not in each.words)
    return any(
        each.words & v.TASK_WORDS and is_fixed_by(column.codes, each.codes) and each.repeats
        for each in tests
    )


def with_split(columns: Columns, rule: Rule) -> Rule:
    """Add ``split_by`` if it is open, and say which of its settings are cohorts."""
    free = without(columns.all, map(columns.named, rule.ignore))
    truth = columns.with_role(rule, "label", "time") or _truth(free)
    sample = columns.named(rule.id) or _sample_id(free) or columns.named(rule.patient)
    sample = sample or next((c for c in free if c.key in _OWNERS), None)
    if rule.split_by:
        named = {name: columns.named(column) for name, column in rule.run_columns}
        settings = {column: name for name, column in named.items() if column}
    else:
        # A column that the user calls the fold or the cohort may still have to split the rows.
        unnamed = [*columns.free, *filter(None, map(columns.named, (rule.fold, rule.cohort)))]
        options = without(possible_settings(free), [sample, truth, *without(free, unnamed)])
        parts = [*candidates("part", free), *filter(None, map(columns.named, rule.parts))]
        found = _settings(free, options, sample, truth, without(parts, [truth, sample]))
        settings = {c: c.reference for c in sorted(found, key=lambda column: column.position)}
    chosen = list(settings)
    changing = [c for c in chosen if _changes_the_samples(c, chosen, sample, truth, free)]
    if draws := [c for c in changing if _numbers_draws(c, sample, truth) and not rule.split_by]:
        settings[draws[0]] = REPEAT if candidates("fold", chosen) else FOLD
        changing.remove(draws[0])
    # An id that numbers the rows of all runs would match none of them.
    numbers = [c.name for c in columns.free if chosen and sample and _numbers_the_rows(c)]
    return replace(
        rule,
        split_by=rule.split_by or tuple((name, c.reference) for c, name in settings.items()),
        cohorts=rule.cohorts or tuple(map(settings.__getitem__, changing)),
        ignore=(*rule.ignore, *numbers),
    )


def _settings(
    columns: Sequence[Column],
    options: Sequence[Column],
    sample: Column | None,
    truth: Column | None,
    parts: Sequence[Column],
) -> list[Column]:
    """Return the columns under whose values samples recur, and those that name tasks."""
    plain = without(options, parts)
    named = [c for c in plain if c.words & (v.RUN_WORDS | v.TASK_WORDS) and not c.is_numeric]
    # Tasks are never pooled, even on different samples. The table splits cohorts by itself.
    named_runs = [column for column in named if column.key not in COHORT_COLUMNS]
    always = [column for column in named_runs if column.words & v.TASK_WORDS]
    chosen = _under_which_ids_recur(options, sample, truth, parts) if sample else []
    if sample is None or sample.key in _ROW_NUMBERS:
        size = len(columns[0].texts) * _MIN_COVERAGE
        chosen = chosen or (_with_equal_labels(truth, options) if truth else [])
        has_ids = any(not column.is_numeric and len(column.labels) > size for column in columns)
        numbered = [column for column in plain if _numbers_runs(column, columns)]
        always = always if has_ids else [*named_runs, *numbered]
    if not (sample and sample.key in v.DESCRIPTIVE and sample.key not in _ROW_NUMBERS):
        recurring = _under_which_rows_recur(columns, plain)
        always += [*recurring, *(c for c in plain if recurring and c.words & v.TASK_WORDS)]
    chosen += _adding_runs(always, chosen)
    if sample and truth and chosen and not is_fixed_by(truth.codes, sample.codes):
        groups = combined(chosen)
        chosen += [
            c for c in without(plain, chosen) if _is_cohort_of_tasks(c, sample.codes, groups)
        ]
    return chosen


def _under_which_ids_recur(
    options: Sequence[Column], sample: Column, truth: Column | None, parts: Sequence[Column]
) -> list[Column]:
    keeps_labels = truth is None or is_fixed_by(truth.codes, sample.codes)
    is_reliable = truth and keeps_labels and sample.key not in (*_OWNERS, *_ROW_NUMBERS)
    varying = [column for column in options if not is_fixed_by(column.codes, sample.codes)]
    crossed = [column for column in varying if _covers_the_samples(column, sample)]
    named = [column for column in varying if column.words & (v.RUN_WORDS | v.TASK_WORDS)]
    # A patient may well have a row for each stain, but a slide that has is in a run for each.
    parts = [c for c in without(parts, crossed if is_reliable else ()) if not c.has_fractions]
    key, varying = [sample, *(c for c in parts if not c.names_prediction)], without(varying, parts)
    cohorts = [column for column in options if column.key in COHORT_COLUMNS]
    if sample.key in _ROW_NUMBERS:
        varying = [column for column in crossed if keeps_labels and column.words & v.RUN_WORDS]
    elif _share_repeated([*key, *without(cohorts, crossed if is_reliable else ())]) < _MANY_REPEATS:
        return []
    elif sample.key in _OWNERS and keeps_labels:
        # A patient's slides differ in many ways, but those do not repeat every patient.
        varying = [c for c in varying if c in crossed or c in named or _is_repeat(c)]
    chosen = list(varying)
    for column in sorted(varying, key=lambda c: (c in crossed, -c.codes.max(), -c.position)):
        if _share_repeated([*key, *without(chosen, [column])]) <= _FEW_REPEATS:
            chosen.remove(column)
    is_few = not chosen or combined(chosen).max() < min(MAX_RUNS, len(sample.codes) / 2)
    if is_few and _share_repeated([*key, *chosen]) <= _FEW_REPEATS:
        return chosen
    # The ids repeat for another reason too, as a slide's tiles do.
    is_run = [c for c in named if c in crossed or not c.is_numeric]
    is_run += [c for c in crossed if keeps_labels and _repeats_every_row(c, sample)]
    return _adding_runs([c for c in varying if c in is_run or (is_reliable and c in crossed)], [])


def _under_which_rows_recur(columns: Sequence[Column], options: Sequence[Column]) -> list[Column]:
    """Without an id, rows that agree in all else, a measured value included, are one sample.

    Rounded values recur as well, but then as often under one value of a column as under two.
    """
    inputs = [
        c for c in columns[:_MAX_COLUMNS_COMPARED] if not c.words & _OUTPUT_WORDS and c.repeats
    ]

    def separates(column: Column) -> bool:
        keys = combined(without(inputs, [column]))
        twins, sizes = np.bincount(keys)[keys] - 1, np.bincount(column.codes)
        if np.mean(twins > 0) < _MIN_COVERAGE or sizes.min() < MIN_EVIDENCE_ROWS:
            return False
        by_chance = np.mean(1 - (1 - sizes[column.codes] / len(keys)) ** twins)
        return bool(_share_repeated(inputs) < by_chance / 2)

    if len(inputs) < 2 or not any(c.has_fractions and not c.could_label for c in inputs):
        return []
    return list(filter(separates, without(options, candidates("fold", options))))


def _with_equal_labels(truth: Column, options: Sequence[Column]) -> list[Column]:
    """Without an id, a sample is its place among labels that recur in the same order."""
    chosen: list[Column] = []
    for column in options:
        groups = combined([*chosen, column])
        if _adding_runs([column], chosen) and not np.ptp(np.bincount(groups)):
            labels = truth.codes[groups.argsort(kind="stable")].reshape(groups.max() + 1, -1)
            is_telling = (
                np.ptp(labels[0]) if column.words & v.RUN_WORDS else _is_shuffled(labels[0])
            )
            chosen += [column] if is_telling and (labels == labels[0]).all() else []
    return chosen


def _is_shuffled(labels: Ints) -> bool:
    """Return whether labels are neither sorted nor in a cycle, and so cannot recur by accident."""
    kinds = len(np.unique(labels))
    is_cycle = np.array_equal(labels[kinds:], labels[:-kinds])
    changes = int(np.count_nonzero(np.diff(labels)))
    return len(labels) >= MIN_EVIDENCE_ROWS and changes > kinds and not is_cycle


def _share_repeated(columns: Sequence[Column]) -> float:
    """Return the share of the rows that agree with another row in all of these columns."""
    keys = combined(columns)
    return float(np.mean(np.bincount(keys)[keys] > 1))


def _coverage(column: Column, sample: Column) -> Ints:
    """Count the samples under each value of a column."""
    firsts = np.unique(joint(column.codes, sample.codes), return_index=True)[1]
    return np.bincount(column.codes[firsts])


def _covers_the_samples(column: Column, sample: Column) -> bool:
    """A value with one row, as in a row of units, is no run and does not count."""
    sizes = _coverage(column, sample)
    return bool(
        sizes[sizes > 1].min(initial=len(sample.codes)) >= (sample.codes.max() + 1) * _MIN_COVERAGE
    )


def _repeats_every_row(column: Column, sample: Column) -> bool:
    """Return whether each sample has as many rows under one value of a column as under any."""
    counts = np.zeros((sample.codes.max() + 1, column.codes.max() + 1), int)
    np.add.at(counts, (sample.codes, column.codes), 1)
    return not np.ptp(counts, axis=1).any()


def _numbers_runs(column: Column, columns: Sequence[Column]) -> bool:
    """``seed`` or ``model_id`` does, but not the ``epoch`` that was kept for each fold."""
    is_named = column.words & v.RUN_WORDS and column.words <= v.RUN_WORDS | v.ID_WORDS
    if not is_named or np.bincount(column.codes).min() < MIN_EVIDENCE_ROWS:
        return False
    return not any(is_fixed_by(column.codes, fold.codes) for fold in candidates("fold", columns))


def _adding_runs(columns: Sequence[Column], chosen: Sequence[Column]) -> list[Column]:
    """Keep each column that splits the runs which the earlier ones make."""
    kept: list[Column] = []
    for column in columns:
        before = combined([*chosen, *kept]).max() if chosen or kept else 0
        kept += [column] if before < combined([*chosen, *kept, column]).max() < MAX_RUNS else []
    return kept


def _is_cohort_of_tasks(column: Column, samples: Ints, groups: Ints) -> bool:
    """Return whether a column divides the samples into cohorts, which not every run covers."""
    codes = column.codes
    if _is_repeat(column) or not codes.max() or not is_fixed_by(codes, samples):
        return False
    pairs = joint(groups, codes)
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
    if column.words & v.RUN_WORDS or _is_repeat(column):
        return False
    if sample is None or column.words & v.TASK_WORDS:
        return bool(column.words & v.TASK_WORDS)
    if sample.key not in v.DESCRIPTIVE and _under_which_rows_recur(columns, [column]):
        return False
    others = combined([sample, *without(chosen, [column])])
    fixed = filter(None, (truth, *candidates("fold", without(columns, chosen))))
    is_partial = np.median(_coverage(column, sample)) < (sample.codes.max() + 1) * _MIN_COVERAGE
    return bool(is_partial) or not all(is_fixed_by(each.codes, others) for each in fixed)


def _numbers_draws(column: Column, sample: Column | None, truth: Column | None) -> bool:
    """Return whether a column numbers the draws from one set of samples, as folds are numbered."""
    numbers = np.unique(column.numbers)
    counts_up = numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
    keeps_labels = sample and truth and is_fixed_by(truth.codes, sample.codes)
    return bool(counts_up and keeps_labels and not column.words & v.TASK_WORDS)


def _truth(columns: Sequence[Column]) -> Column | None:
    """Return the column that is named as the truth, or that outputs are named after."""
    referred = (column for column in columns if column.could_label and has_named_outputs(column))
    named = candidates("value", columns) or candidates("label", columns)
    return next(iter([*named, *referred]), None)


def _is_repeat(column: Column) -> bool:
    return is_repeat(column.name, column.first_text)


def _sample_id(columns: Sequence[Column]) -> Column | None:
    """Return the id column with the most distinct values."""
    named = [*candidates("id", columns), *candidates("image", columns)]
    named = [c for c in named if c.key not in _ROW_NUMBERS and not _numbers_the_rows(c)]
    others = (
        column
        for column in columns
        if not column.has_fractions and column.truth_name == v.TruthName.NONE
        if not column.words & (v.RUN_WORDS | v.TASK_WORDS | _OUTPUT_WORDS | v.SUBSAMPLE_WORDS)
        # A column without an id's name must repeat, or else it may be a line number.
        if MIN_EVIDENCE_ROWS <= len(column.labels) <= len(column.texts) * _MIN_COVERAGE
        if not column.is_numeric or column.words & v.ID_WORDS or column.key in _ROW_NUMBERS
    )
    return max(named or others, key=lambda column: len(column.labels), default=None)


def _numbers_the_rows(column: Column) -> bool:
    return column.key in v.ID and column.is_numeric and all(np.diff(column.numbers) == 1)
