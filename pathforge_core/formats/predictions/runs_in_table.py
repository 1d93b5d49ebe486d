"""Detecting how many runs a table holds: none, one, or one for each combination of settings."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.column import Column, GivenRoles, names_of, without
from pathforge_core.formats.predictions.evidence import MIN_EVIDENCE_ROWS
from pathforge_core.formats.predictions.infer_roles import infer_roles
from pathforge_core.formats.predictions.label_columns import named_true_labels
from pathforge_core.formats.table import Table
from pathforge_core.model.arrays import Ints
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.problem import InputError
from pathforge_core.model.samples import Categories
from pathforge_core.model.text import natural_key

#: The values of the settings that pick one run's rows, by column name.
RunSettings = tuple[tuple[str, str], ...]

MAX_RUNS = 500
#: The least share of the samples that a run must cover. It allows for one failed fold.
_MIN_COVERAGE = 0.75
_RUN_WORDS = frozenset(
    ("model", "method", "algorithm", "classifier", "learner", "config", "tuning", "run", "trial")
) | {
    "seed",
    "epoch",
    "experiment",
    "encoder",
    "backbone",
    "checkpoint",
    "arch",
    "architecture",
    "network",
}
#: Words for columns that distinguish several rows of one sample within a single run.
_SUBSAMPLE_WORDS = frozenset(("tile", "patch", "frame", "slice", "crop", "view", "rank", "x", "y"))
#: Row numbers, which may restart within a table and so do not identify samples.
_ROW_NUMBERS = ("rownames", "name", "roi", "", "index", "idx", "unnamed:_0")
_GROUPS = (*roles.BY_ROLE["patient"], *roles.BY_ROLE["case"])
_OUTPUT_WORDS = roles.PREDICTION_WORDS | roles.SCORE_WORDS | _SUBSAMPLE_WORDS | {"correct"}
_COUNTS = ("count", "counts", "n", "freq", "frequency")


def is_summary(head: Table) -> bool:
    """Return whether the rows hold metrics for folds, epochs or classes, rather than samples."""
    given_roles = GivenRoles.of(head, ColumnMapping())
    if _is_confusion_matrix(given_roles.free):
        return True
    metrics = [c for c in given_roles.free if c.words & roles.METRIC_WORDS and c.is_numeric]
    if not metrics or any(_is_per_sample(column) for column in without(given_roles.free, metrics)):
        return False
    with suppress(InputError):
        inferred = infer_roles(given_roles, ColumnMapping())
        return not (inferred.truth and inferred.truth.repeats) and any(
            column.words & roles.METRIC_WORDS - {"loss"} for column in metrics
        )
    return True


def may_hold_several_runs(head: Table) -> bool:
    return head.has_header and bool(_candidates(GivenRoles.of(head, ColumnMapping()).free))


def run_sizes(table: Table) -> dict[RunSettings, int]:
    """Find the settings under which the same samples recur, and count each combination's rows."""
    columns = GivenRoles.of(table, ColumnMapping()).free
    if sample := _sample_id(columns):
        # A stray row, such as a row of units, would look like a run that lacks every sample.
        repeated_rows = np.flatnonzero(np.bincount(codes := _codes(sample))[codes] > 1)
        if len(repeated_rows) < len(codes) / 2:
            return {}
        columns = GivenRoles.of(table.take(repeated_rows.tolist()), ColumnMapping()).free
        sample = columns[sample.position]
    truth = next(iter(named_true_labels(columns)), None)
    candidates = without(_candidates(columns), [sample])
    run_named = [column for column in candidates if column.words & _RUN_WORDS]
    # A patient may well have a row for each stain, and a row number may start afresh in each fold.
    has_groups = any(column.key in _GROUPS for column in columns)
    if sample and (truth is None or _is_fixed_by(_codes(truth), _codes(sample))):
        is_reliable_id = truth and sample.key not in (*_GROUPS, *_ROW_NUMBERS)
        chosen = _crossed_with(_codes(sample), candidates if is_reliable_id else run_named)
    else:
        chosen = []
    if truth and not chosen:
        chosen = _repeating(truth, run_named if has_groups else candidates, run_named)
    inferred = set(zip(*(column.texts for column in chosen), strict=True))
    sizes = Counter(zip(*(table.texts(column.position) for column in chosen), strict=True))
    ordered = sorted(inferred, key=lambda values: list(map(natural_key, values)))
    names = [column.name for column in chosen]
    return {tuple(zip(names, values, strict=True)): sizes[values] for values in ordered}


def rows_of(table: Table, run_settings: RunSettings) -> Table:
    """Return the rows of the run with these settings."""
    columns = [table.texts(table.header.index(name)) for name, _ in run_settings]
    wanted = tuple(value for _, value in run_settings)
    return table.take(
        [row for row, row_values in enumerate(zip(*columns, strict=True)) if row_values == wanted]
    )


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


def _sample_id(columns: Sequence[Column]) -> Column | None:
    """Return the id column with the most distinct values."""
    named = [c for c in columns if c.key in (*roles.ID, *roles.IMAGE) and c.key not in _ROW_NUMBERS]
    others = [
        column
        for column in columns
        if not column.has_fractions and column.truth_name == roles.TruthName.NONE
        if not column.words & (_RUN_WORDS | _OUTPUT_WORDS)
        # A column without an id's name must repeat, or else it may be a line number.
        if MIN_EVIDENCE_ROWS <= len(column.labels) <= len(column.texts) * _MIN_COVERAGE
        if not column.is_numeric
        or column.words & {"id", "uid", "idx"}
        or column.key in _ROW_NUMBERS
    ]
    return max(named or others, key=lambda column: len(column.labels), default=None)


def _candidates(columns: Sequence[Column]) -> list[Column]:
    """Return the columns that could be settings."""
    return [
        column
        for column in columns
        if not column.words & _OUTPUT_WORDS and column.truth_name >= roles.TruthName.HINT
        if column.key not in roles.DESCRIPTIVE or column.key in ("fold", "epoch", "step", "seed")
        if not column.has_fractions or len(np.unique(column.sample)) <= len(column.sample) / 4
        if len(set(column.texts)) <= min(MAX_RUNS, len(column.texts) / 2)
    ]


def _crossed_with(samples: Ints, candidates: Sequence[Column]) -> list[Column]:
    """Select columns whose every value covers nearly all samples, until no sample repeats."""
    chosen: list[Column] = []
    groups, size = np.zeros(len(samples), np.int64), samples.max() + 1

    def cover(groups: Ints) -> float:
        return np.bincount(np.unique(groups * size + samples) // size).min() / size

    for column in sorted(candidates, key=lambda column: -cover(_codes(column))):
        if len(np.unique(groups * size + samples)) == len(samples):
            break
        finer = _joint(groups, _codes(column))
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
        finer = _joint(groups, _codes(column))
        if not groups.max() < finer.max() < MAX_RUNS or np.ptp(np.bincount(finer)):
            continue
        labels = _codes(truth)[finer.argsort(kind="stable")].reshape(finer.max() + 1, -1)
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


def _codes(column: Column) -> Ints:
    """Number a column's values from 0, the blank too."""
    return np.unique(Categories.of(column.texts, ordered=False).codes, return_inverse=True)[1]


def _joint(first: Ints, second: Ints) -> Ints:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _is_fixed_by(labels: Ints, samples: Ints) -> bool:
    return bool(_joint(samples, labels).max() == samples.max())
