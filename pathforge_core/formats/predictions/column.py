"""A table's column: its name, and what kind of values it holds."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.model import listed
from pathforge_core.formats.predictions.spelling import Vocabulary, tidy_labels
from pathforge_core.formats.table import Table, cell_text
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.numbers import numbers_of, without_thousands_separators
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.samples import Categories
from pathforge_core.model.text import as_number, means_missing, one_spelling

_ROWS_SAMPLED = 500
_QUICK_CHECK_CELLS = 17
#: A column of fractional labels, such as the grades 0.5 and 1.5, has at most this many values.
_MAX_FRACTIONAL_LABELS = 12


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    position: int

    @property
    def name(self) -> str:
        return self.table.header[self.position]

    @property
    def key(self) -> str:
        return self.table.folded_header[self.position]

    @cached_property
    def words(self) -> frozenset[str]:
        return roles.words(self.name)

    @cached_property
    def truth_name(self) -> roles.TruthName:
        return roles.truth_name(self.name)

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
        if (
            len(cells) > 2 * _QUICK_CHECK_CELLS
            and _count_text_cells(cells[:: len(cells) // _QUICK_CHECK_CELLS][:_QUICK_CHECK_CELLS])
            == _QUICK_CHECK_CELLS
        ):
            return False
        unread = np.flatnonzero(np.isnan(self.sample)).tolist()
        return len(cells) - len(unread) > _count_text_cells([cells[at] for at in unread])

    @cached_property
    def has_fractions(self) -> bool:
        return self.is_numeric and bool((self.sample[np.isfinite(self.sample)] % 1).any())

    @property
    def could_label(self) -> bool:
        if self.key in roles.DESCRIPTIVE:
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


def columns_of(table: Table) -> list[Column]:
    return [Column(table, position) for position in range(len(table.header))]


def column_named(columns: Sequence[Column], name: str, option: str) -> Column:
    """Find a name among all of a table's columns, or refuse the option that gave it."""
    table = columns[0].table
    if (position := table.find(name)) is None:
        cause = f"There is no column {name!r}; the columns are {listed(table.header)}"
        raise refuse(cause, f"Give one of them to {option}.")
    return columns[position]


@dataclass(frozen=True, slots=True, eq=False)
class GivenRoles:
    """The columns that the user assigned a role, and the remaining ``free`` ones."""

    label: Column | None
    prediction: Column | None
    confidence: Column | None
    scores: tuple[Column, ...]
    free: tuple[Column, ...]

    @classmethod
    def of(cls, table: Table, mapping: ColumnMapping) -> Self:
        columns, taken = columns_of(table), set[Column]()

        def named(name: str, option: str) -> Column:
            if (column := column_named(columns, name, option)) in taken:
                raise refuse(f"The column {name} is named twice", f"Give another to {option}.")
            taken.add(column)
            return column

        label, prediction, confidence = (
            named(name, f"--{role}-column") if (name := getattr(mapping, role)) else None
            for role in ("label", "prediction", "confidence")
        )
        for name in mapping.models:  # They have become runs, unless one of them is missing.
            named(name, "--prediction-column")
        scores = tuple(named(name, "--score-column") for name in mapping.scores)
        for column in filter(None, (confidence, *scores)):
            if not column.is_numeric:
                remedy = "If it holds predicted labels, name it with --prediction-column."
                raise refuse(f"The column {column.name} does not hold numbers", remedy)
        return cls(label, prediction, confidence, scores, tuple(without(columns, taken)))

    def by_position(self) -> list[Column]:
        """Return all the columns, in the table's order."""
        given = filter(None, (self.label, self.prediction, self.confidence, *self.scores))
        return sorted([*given, *self.free], key=lambda column: column.position)


def _count_text_cells(cells: Sequence[object]) -> int:
    """Count the cells that are neither numbers nor missing."""
    texts = (cell_text(cells[at]) for at in np.flatnonzero(np.isnan(numbers_of(cells))).tolist())
    return sum(text.lower() not in ("", "none") and not means_missing(text) for text in texts)


def without(columns: Iterable[Column], others: Iterable[Column | None]) -> list[Column]:
    others = set(others)
    return [column for column in columns if column not in others]


def names_of(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]
