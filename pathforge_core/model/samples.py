"""What is known about samples besides the predictions: ids and annotation columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.bands import Bands
from pathforge_core.model.text import match_names, natural_key

BLANK = -1
#: Columns that identify people or their material, from the finest to the coarsest.
LEVELS = ("slide", "case", "patient")
#: Columns that name where a sample came from.
SITE_COLUMNS = ("center", "centre", "site", "hospital", "institution", "lab", "scanner")
#: A sample's value in a column where its rows disagree.
MIXED = "(mixed)"
#: The column by which rows without ids of their own are matched across runs.
ROW_KEY = "(row key)"
#: The column that says why a row cannot be scored, if it cannot.
FAULT = "(fault)"
#: What units are called where they are not all of one kind.
GROUP = "group"
#: The kinds of unit that the bootstrap can resample, from the finest to the coarsest.
UNITS = ("sample", *LEVELS)
#: A column with more values than this identifies samples rather than subgroups.
MAX_SUBGROUPS = 60


@dataclass(frozen=True, slots=True, eq=False)
class Categories:
    """A column of text. ``codes`` index ``names``, or are ``BLANK``."""

    names: tuple[str, ...]
    codes: Ints

    @classmethod
    def of(cls, texts: Sequence[str], *, ordered: bool = True) -> Self:
        """Encode ``texts``; ``ordered=False`` skips the sorting, which ids do not need."""
        names = [name for name in dict.fromkeys(texts) if name]
        if ordered:
            names.sort(key=natural_key)
        code = dict(zip(names, range(len(names)), strict=True)) | {"": BLANK}
        return cls(tuple(names), np.fromiter(map(code.__getitem__, texts), np.intp, len(texts)))

    def among(self, names: Sequence[str]) -> Flags:
        return np.isin(self.codes, [code for code, name in enumerate(self.names) if name in names])

    def present(self) -> list[str]:
        """Return the names that occur."""
        return [self.names[code] for code in np.unique(self.codes) if code != BLANK]


@dataclass(frozen=True, eq=False)
class SampleTable:
    """Text columns with one entry per sample, encoded on first use and shared between runs."""

    ids: Sequence[str]
    columns: Mapping[str, Sequence[str]]
    #: Set where the ids are only row numbers, but other columns identify the samples.
    shared_ids: Sequence[str] = ()
    _encoded: dict[str, Categories] = field(default_factory=dict, init=False, repr=False)

    def categories(self, column: str) -> Categories:
        """Return a column, or the subgroups of a ``Bands.key``. An unknown one is all blank."""
        if column not in self._encoded:
            if column in self.columns:
                texts = self.columns[column]
            elif (bands := Bands.parse(column)).column in self.columns:
                texts = bands.subgroups(self.columns[bands.column])
            else:
                return Categories((), np.full(len(self.ids), BLANK))
            self._encoded[column] = Categories.of(texts, ordered=column not in LEVELS)
        return self._encoded[column]

    @cached_property
    def unit_columns(self) -> dict[int, str]:
        """The columns that name units, finest first, by their position in ``UNITS``."""
        slides = [name for name in self.columns.get("slide", ()) if name not in ("", MIXED)]
        levels = LEVELS if len(set(slides)) < len(slides) else LEVELS[1:]
        return {UNITS.index(level): level for level in levels if level in self.columns}

    def groupings(self) -> dict[str, list[str]]:
        """Return the values of each column that splits the samples into a few subgroups."""
        return {
            name: list(self.categories(name).names)
            for name, texts in self.columns.items()
            if can_define_subgroups(name) and len(set(texts)) <= MAX_SUBGROUPS
        }

    @property
    def nbytes(self) -> int:
        return 70 * len(self.ids) * (len(self.columns) + 1)


@dataclass(frozen=True, slots=True, eq=False)
class Samples:
    """Some rows of a table: the queries of a run, or the samples of a classifier."""

    table: SampleTable
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def ids(self) -> list[str]:
        return self.texts_of(self.table.ids)

    def shared_ids(self) -> list[str]:
        """Return the names under which other runs know these samples: usually their ids."""
        return self.texts_of(self.table.shared_ids or self.table.ids)

    def texts_of(self, column: Sequence[str]) -> list[str]:
        return list(map(column.__getitem__, self.rows.tolist()))

    def column(self, name: str) -> Categories:
        whole = self.table.categories(name)
        return replace(whole, codes=whole.codes[self.rows])

    def among(self, slices: Sequence[tuple[str, str]]) -> Flags:
        """Mark the samples that have, in every column named, one of its values."""
        chosen = np.ones(len(self), bool)
        for column in dict(slices):
            own = self.column(column)
            codes = match_names([value for at, value in slices if at == column], own.names)
            chosen &= np.isin(own.codes, [code for code in codes if code >= 0])
        return chosen

    def units(self) -> tuple[Ints, str]:
        """Number the independent units: the patient, else the case, the slide or the sample.

        Numbers go by first appearance, so they follow these rows' order and not the table's. Also
        return what to call a unit: patient, case or sample if all are that, else ``GROUP``.
        """
        _, first, units = np.unique(self._unit_keys(), return_index=True, return_inverse=True)
        kinds = list(self.unit_counts())
        return first.argsort().argsort()[units], kinds[0] if len(kinds) == 1 else GROUP

    def unit_counts(self) -> dict[str, int]:
        """Count the units of each kind that occurs, from patients down."""
        counts = np.bincount(np.unique(self._unit_keys()) >> 32).tolist()
        return {UNITS[kind]: size for kind, size in reversed(list(enumerate(counts))) if size}

    def named_units(self) -> tuple[Ints, list[str]]:
        """Return each sample's kind of unit, as an index into ``UNITS``, and that unit's name."""
        kinds, names = self._unit_keys() >> 32, np.array(self.shared_ids(), object)
        for kind, level in self.table.unit_columns.items():
            names[kinds == kind] = self.take(kinds == kind).texts_of(self.table.columns[level])
        return kinds, names.tolist()

    def _unit_keys(self) -> Ints:
        """Return each sample's kind of unit in the high 32 bits, and which one in the low."""
        keys = self.rows.astype(np.int64)
        for kind, level in self.table.unit_columns.items():
            column = self.column(level)
            known = (column.codes != BLANK) & ~column.among([MIXED])
            keys[known] = (kind << 32) + column.codes[known]
        return keys

    def take(self, chosen: Ints | Flags) -> Self:
        return replace(self, rows=self.rows[chosen])


def can_define_subgroups(column: str) -> bool:
    """Exclude ids, splits and pictures, and the program's own columns, which are in parentheses."""
    return column not in (*LEVELS, "split", "image") and not column.startswith("(")
