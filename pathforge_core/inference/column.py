"""A table's columns: their names, what kind of values they hold, and which have a role."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal, Self, TypeVar

import numpy as np

from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.spelling import Vocabulary, tidy_labels
from pathforge_core.formats.table import Table, cell_text
from pathforge_core.model import vocabulary as v
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.numbers import numbers_of, without_thousands_separators
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.rule import NONE, OUTPUT_ROLES, SAMPLE_ROLES, Names, Rule
from pathforge_core.model.samples import Categories
from pathforge_core.model.text import as_number, means_missing, one_spelling

_ROWS_SAMPLED = 500
_QUICK_CHECK_CELLS = 17
#: A column of fractional labels, such as the grades 0.5 and 1.5, has at most this many values.
_MAX_FRACTIONAL_LABELS = 12

Item = TypeVar("Item")
#: Whether a table is one of a task's. A clinical sheet has ``outcomes only``, and no predictions.
Match = Literal["yes", "maybe", "no", "outcomes only"]


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    position: int

    @property
    def name(self) -> str:
        return self.table.header[self.position]

    @cached_property
    def key(self) -> str:
        return v.usual_name(self.name)

    @property
    def reference(self) -> str:
        """What a rule calls the column, which need not have a name."""
        return self.table.reference(self.position)

    @property
    def names_prediction(self) -> bool:
        return v.names_prediction(self.name)

    @property
    def first_text(self) -> str:
        return cell_text(self.table.columns[self.position][0])

    @cached_property
    def words(self) -> frozenset[str]:
        return v.words(self.name)

    @cached_property
    def truth_name(self) -> v.TruthName:
        return v.truth_name(self.name)

    @cached_property
    def sample(self) -> Floats:
        """The numbers in evenly spaced rows. Every column uses the same rows."""
        cells = self._sampled_cells()
        # An unclear decimal mark matters only if the column gets a role.
        with suppress(InputError):
            if len(cells) == len(self.table.lines):
                return self.numbers
            cells = without_thousands_separators(cells, self.name, lambda: self.table.decimal_marks)
        return numbers_of(cells)

    @cached_property
    def is_numeric(self) -> bool:
        cells = self._sampled_cells()
        # Failed parses are slow, and a few cells are enough to recognise a column of text ids.
        if len(cells) > 2 * _QUICK_CHECK_CELLS:
            few = cells[:: len(cells) // _QUICK_CHECK_CELLS][:_QUICK_CHECK_CELLS]
            if _count_text_cells(few) == len(few):
                return False
        unread = np.flatnonzero(np.isnan(self.sample)).tolist()
        return len(cells) - len(unread) > _count_text_cells([cells[at] for at in unread])

    @property
    def holds_numbers(self) -> bool:
        """Whether it has numbers, among any one word such as ``[Not Applicable]``."""
        if self.is_numeric:
            return True
        return len(self.labels) > 3 and sum(as_number(label) is None for label in self.labels) == 1

    @cached_property
    def has_fractions(self) -> bool:
        return self.is_numeric and bool((self.sample[np.isfinite(self.sample)] % 1).any())

    @cached_property
    def is_probability(self) -> bool:
        return evidence.is_probability(self.sample)

    @property
    def could_label(self) -> bool:
        if self.key in v.DESCRIPTIVE:
            return self.key == "index" and self.repeats  # timm's name for the predicted class.
        if not self.has_fractions:
            return True
        distinct = len(np.unique(self.sample))
        return distinct <= min(_MAX_FRACTIONAL_LABELS, len(self.sample) / 4)

    @cached_property
    def numbers(self) -> Floats:
        return self.table.numbers(self.position)

    @cached_property
    def texts(self) -> list[str]:
        return self.table.texts(self.position)

    @cached_property
    def categories(self) -> Categories:
        """The column as categorical labels. Words such as "NA" count as missing."""
        whole = Categories.of(one_spelling(tidy_labels(self.texts)), ordered=False)
        kept = np.array([not means_missing(name) for name in whole.names] + [False])
        codes = np.where(kept, kept.cumsum() - 1, -1)[whole.codes]
        return Categories(tuple(name for name in whole.names if not means_missing(name)), codes)

    @cached_property
    def codes(self) -> Ints:
        """Each row's text as a number from 0. The blank has one too."""
        return np.unique(Categories.of(self.texts, ordered=False).codes, return_inverse=True)[1]

    @property
    def labels(self) -> tuple[str, ...]:
        return self.categories.names

    @property
    def repeats(self) -> bool:
        """Whether values repeat enough for the column to be categorical rather than an id."""
        return 0 < len(self.labels) <= max(2, len(self.table.lines) // 2)

    @property
    def is_categorical(self) -> bool:
        return self.could_label and self.repeats

    @property
    def has_text_labels(self) -> bool:
        """Whether the labels are words, which two columns are unlikely to share by accident."""
        plain = ("true", "false", "yes", "no")
        return any(as_number(name) is None and name.lower() not in plain for name in self.labels)

    def coded(self, classes: Sequence[str]) -> Ints:
        """Return the position in ``classes`` of each row's label, or -1."""
        position_of = {label: at for at, label in Vocabulary(self.labels).pair(classes).items()}
        return np.array([*(position_of.get(name, -1) for name in self.labels), -1])[
            self.categories.codes
        ]

    def shares_classes(self, classes: Sequence[str]) -> bool:
        """Return whether most rows hold one of ``classes``, or all of at least three occur."""
        codes, labelled = self.coded(classes), (self.categories.codes >= 0).sum()
        shared = len(np.unique(codes[codes >= 0]))
        return bool((codes >= 0).sum() > labelled / 2) or (shared == len(classes) > 2)

    def _sampled_cells(self) -> Sequence[object]:
        cells = self.table.columns[self.position]
        return cells[:: max(1, len(cells) // _ROWS_SAMPLED)]


@dataclass(frozen=True, slots=True, eq=False)
class Columns:
    """A table's columns: those that a rule gives a classifier's role, and the ``free`` ones."""

    all: tuple[Column, ...]
    #: Those to which the rule gives no role, and that it does not ignore.
    free: tuple[Column, ...]
    label: Column | None = None
    prediction: Column | None = None
    confidence: Column | None = None
    scores: tuple[Column, ...] = ()

    @classmethod
    def of(cls, table: Table) -> Self:
        columns = tuple(Column(table, position) for position in range(len(table.header)))
        return cls(columns, columns)

    def under(self, rule: Rule) -> Self:
        """Apply a rule, or raise ``InputError`` if it names a column that is missing, or twice."""
        outputs = list(map(self.named, rule.named(*OUTPUT_ROLES)))
        if len(set(outputs)) < len(outputs):
            twice = next(column for column in outputs if column and outputs.count(column) > 1)
            raise refuse(
                "column-twice", f"The column {twice.name} is named twice", "Give it one role."
            )
        ignored = [
            column for column in self.all if column.reference in (*rule.ignore, rule.cut_off)
        ]
        others = map(self.named, rule.named(*SAMPLE_ROLES, "parts"))
        return type(self)(
            self.all,
            tuple(without(self.all, [*outputs, *others, *ignored])),
            self.named(rule.label),
            self.named(rule.prediction),
            self.named(rule.confidence),
            tuple(filter(None, map(self.named, rule.named("scores")))),
        )

    def named(self, name: str) -> Column | None:
        return None if name in ("", NONE) else self.all[self.all[0].table.position(name)]

    def with_role(self, rule: Rule, *roles: str) -> Column | None:
        """Return the first column to which a rule gives one of these roles."""
        return self.named(next(iter(rule.named(*roles)), ""))


def joint(first: Ints, second: Ints) -> Ints:
    """Number the pairs of two codes from 0."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def combined(columns: Sequence[Column]) -> Ints:
    """Number the combinations of some columns' values from 0."""
    return reduce(joint, (column.codes for column in columns))


def is_fixed_by(labels: Ints, samples: Ints) -> bool:
    return bool(joint(samples, labels).max() == samples.max())


def sum_to_one(columns: Iterable[Column]) -> bool:
    return evidence.sums_to_one([column.sample for column in columns])


def _count_text_cells(cells: Sequence[object]) -> int:
    """Count the cells that are neither numbers nor missing."""
    texts = (cell_text(cells[at]) for at in np.flatnonzero(np.isnan(numbers_of(cells))).tolist())
    return sum(text.lower() not in ("", "none") and not means_missing(text) for text in texts)


def without(columns: Iterable[Column], others: Iterable[Column | None]) -> list[Column]:
    others = set(others)
    return [column for column in columns if column not in others]


def preferring(items: list[Item], test: Callable[[Item], object]) -> list[Item]:
    """Return the items that pass a test, or all of them if none does."""
    return list(filter(test, items)) or items


def names_of(columns: Iterable[Column]) -> Names:
    return tuple(column.reference for column in columns)
