"""How many runs a table holds: none, one, or one for each tuning."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pathforge_core.readers.predictions import roles
from pathforge_core.readers.predictions.casting import cast_roles
from pathforge_core.readers.predictions.column import Cast, Column, without
from pathforge_core.readers.predictions.label_columns import named_truths
from pathforge_core.readers.table import Table
from pathforge_core.types.arrays import Ints
from pathforge_core.types.problem import InputError
from pathforge_core.types.reading import Answers
from pathforge_core.types.samples import Categories
from pathforge_core.types.text import natural_key

#: The values of the settings that pick one run's rows, by column name.
Tuning = tuple[tuple[str, str], ...]

MOST_TUNINGS = 500
#: A tuning that failed on a fold still covers this share of the samples.
_LEAST_COVER = 0.75
_RUN_WORDS = frozenset(
    ("model", "method", "algorithm", "classifier", "learner", "config", "tuning", "run", "trial")
) | {"seed", "epoch", "experiment", "encoder", "backbone", "checkpoint"}
#: What tells the several rows of one sample apart, in a table of one run.
_PIECE_WORDS = frozenset(("tile", "patch", "frame", "slice", "crop", "view", "rank", "x", "y"))
#: Numbers that may start afresh in each part of a table, and so name no sample.
_ROW_NUMBERS = ("rownames", "name", "roi")


def is_summary(head: Table) -> bool:
    """Say whether the rows are folds, epochs or classes with their metrics, rather than samples."""
    cast = Cast.of(head, Answers())
    metrics = [c for c in cast.free if c.words & roles.METRIC_WORDS and c.is_numeric]
    if not metrics or any(_speaks_of_samples(column) for column in without(cast.free, metrics)):
        return False
    with suppress(InputError):
        found = cast_roles(cast, Answers())
        return not (found.truth and found.truth.repeats) and any(
            column.words & roles.METRIC_WORDS - {"loss"} for column in metrics
        )
    return True


def may_hold_tunings(head: Table) -> bool:
    columns = Cast.of(head, Answers()).free
    return head.has_header and bool(_candidates(columns, _sample_id(columns) is not None))


def tunings(table: Table) -> dict[Tuning, int]:
    """Count the rows of each combination of the columns under which the same samples come again."""
    whole = table
    if sample := _sample_id(Cast.of(table, Answers()).free):
        # A stray row, such as one of units, would pass for a tuning that lacks every sample.
        again = np.flatnonzero(np.bincount(codes := _codes(sample))[codes] > 1)
        if len(again) < len(codes) / 2:
            return {}
        table = table.take(again.tolist())
    columns = Cast.of(table, Answers()).free
    sample, truth = _sample_id(columns), next(iter(named_truths(columns)), None)
    candidates = _candidates(columns, sample is not None and truth is not None)
    if sample and (truth is None or _is_fixed_by(_codes(truth), _codes(sample))):
        chosen = _crossed_with(_codes(sample), candidates)
    else:
        chosen = _repeating(truth, _candidates(columns, False)) if truth else []
    found = set(zip(*(column.texts for column in chosen), strict=True))
    sizes = Counter(zip(*(whole.texts(column.position) for column in chosen), strict=True))
    ordered = sorted(found, key=lambda values: list(map(natural_key, values)))
    names = [column.name for column in chosen]
    return {tuple(zip(names, values, strict=True)): sizes[values] for values in ordered}


def rows_of(table: Table, tuning: Tuning) -> Table:
    """Keep one tuning's rows."""
    columns = [table.texts(table.header.index(name)) for name, _ in tuning]
    wanted = tuple(value for _, value in tuning)
    return table.take([row for row, own in enumerate(zip(*columns, strict=True)) if own == wanted])


def _speaks_of_samples(column: Column) -> bool:
    if column.key in roles.PREDICTED or roles.names_only_score(column.name):
        return not column.words & {"best", "top"}
    return column.truth_name <= roles.TruthName.TELLING and column.could_label and column.repeats


def _sample_id(columns: Sequence[Column]) -> Column | None:
    by_key = {column.key: column for column in columns}
    usual = [key for key in (*roles.ID, *roles.IMAGE) if key not in _ROW_NUMBERS]
    grouping = (*roles.BY_ROLE["case"], *roles.BY_ROLE["patient"], "fold_id")
    others = [c.key for c in columns if c.key.endswith("_id") and not c.words & _RUN_WORDS]
    keys = (*usual, *(key for key in others if key not in grouping))
    return next((by_key[key] for key in keys if key in by_key), None)


def _candidates(columns: Sequence[Column], by_values: bool) -> list[Column]:
    """Return the columns that could be settings. Without ids and labels, a name must say so."""
    answers = roles.PREDICTION_WORDS | roles.SCORE_WORDS | _PIECE_WORDS | {"correct"}
    return [
        column
        for column in columns
        if (by_values or column.words & _RUN_WORDS) and not column.words & answers
        if column.truth_name >= roles.TruthName.HINT
        if column.key not in roles.DESCRIPTIVE or column.key in ("fold", "epoch", "step", "seed")
        if not column.has_fractions or len(np.unique(column.sample)) <= len(column.sample) / 2
        if len(set(column.texts)) <= min(MOST_TUNINGS, len(column.texts) / 2)
    ]


def _crossed_with(samples: Ints, candidates: Sequence[Column]) -> list[Column]:
    """Take columns whose every value has nearly all samples, until no sample comes twice."""
    chosen: list[Column] = []
    groups, size = np.zeros(len(samples), np.int64), samples.max() + 1

    def cover(groups: Ints) -> float:
        return np.bincount(np.unique(groups * size + samples) // size).min() / size

    for column in sorted(candidates, key=lambda column: -cover(_codes(column))):
        if len(np.unique(groups * size + samples)) == len(samples):
            break
        finer = _joint(groups, _codes(column))
        if groups.max() < finer.max() < MOST_TUNINGS and cover(finer) >= _LEAST_COVER and size > 1:
            groups = finer
            chosen.append(column)
    return sorted(chosen, key=lambda column: column.position)


def _repeating(truth: Column, candidates: Sequence[Column]) -> list[Column]:
    """Take the columns whose values each have the same true labels, in the same order."""
    varying = [column for column in candidates if len(set(column.texts)) > 1]
    groups = np.zeros(len(truth.texts), np.int64)
    for column in varying:
        groups = _joint(groups, _codes(column))
    if len(set(np.bincount(groups))) > 1 or groups.max() >= MOST_TUNINGS:
        return []
    labels = _codes(truth)[groups.argsort(kind="stable")].reshape(groups.max() + 1, -1)
    return varying if (labels == labels[0]).all() and np.ptp(labels[0]) else []


def _codes(column: Column) -> Ints:
    """Number a column's values from 0, the blank too."""
    return np.unique(Categories.of(column.texts, ordered=False).codes, return_inverse=True)[1]


def _joint(first: Ints, second: Ints) -> Ints:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _is_fixed_by(labels: Ints, samples: Ints) -> bool:
    return bool(_joint(samples, labels).max() == samples.max())
