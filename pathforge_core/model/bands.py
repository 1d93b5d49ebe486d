"""Subgroups from any column: its values, or bands of its numbers, and those without a value."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from pathforge_core.model.text import means_missing

MISSING = "(missing)"
#: Between a column and its cuts, in an option and in the name of the column of subgroups.
_CUTS = ":"


class Bands(NamedTuple):
    """A column, and the numbers at which it is cut. Without cuts, each value is a subgroup."""

    column: str
    cuts: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read ``age`` or ``age:50,70``. A colon that no numbers follow belongs to the name."""
        column, _, listed = text.rpartition(_CUTS)
        cuts = sorted({number_in(each) for each in listed.split(",") if each.strip()})
        is_cut = column and all(map(math.isfinite, cuts))
        return cls(column, tuple(cuts)) if is_cut else cls(text)

    @property
    def key(self) -> str:
        """The name under which a ``SampleTable`` gives the subgroups as a column."""
        return self.column + _CUTS + ",".join(map(repr, self.cuts))

    @property
    def names(self) -> list[str]:
        """The bands' names, from the lowest up. A number at a cut is in the higher band."""
        cuts = [f"{cut:.10g}" for cut in self.cuts]
        between = [f"{low} to under {high}" for low, high in pairwise(cuts)]
        return [f"under {cuts[0]}", *between, f"{cuts[-1]} or more"] if cuts else []

    def subgroups(self, texts: Sequence[str]) -> list[str]:
        """Return each text's subgroup. Among numbers, a word such as "unknown" is its own."""

        def subgroup(text: str) -> str:
            if is_missing(text):
                return MISSING
            if not self.cuts or math.isnan(number := number_in(text)):
                return text
            return self.names[np.searchsorted(self.cuts, number, "right")]

        by_text = {text: subgroup(text) for text in set(texts)}
        return list(map(by_text.__getitem__, texts))


def is_missing(text: str) -> bool:
    return not text or means_missing(text)


def number_in(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
