"""Subgroups from any column: its values, or bands of its numbers, and those without a value."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from pathforge_core.model.numbers import (
    missing_codes,
    numbers_of,
    parse_number,
    without_thousands_separators,
)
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
        column, _, cuts_text = text.rpartition(_CUTS)
        cuts = sorted({parse_number(each) for each in cuts_text.split(",") if each.strip()})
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
        by_text = {text: MISSING if is_missing(text) else text for text in set(texts)}
        for text, number in self.numbers(texts).items() if self.cuts else ():
            band = np.searchsorted(self.cuts, number, "right")
            by_text[text] = MISSING if math.isnan(number) else self.names[band]
        return list(map(by_text.__getitem__, texts))

    def numbers(self, texts: Iterable[str]) -> dict[str, float]:
        """Return the number of each text that is one. A code such as -999 gives NaN."""
        distinct = sorted(set(texts))
        numbers = numbers_of(without_thousands_separators(distinct, self.column))
        known = np.where(missing_codes(numbers), np.nan, numbers).tolist()
        return {distinct[at]: known[at] for at in np.flatnonzero(np.isfinite(numbers)).tolist()}


def is_missing(text: str) -> bool:
    return not text or means_missing(text)
