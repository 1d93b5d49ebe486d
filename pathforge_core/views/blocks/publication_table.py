"""A table as a paper prints it: rows of means under two levels of headings, and a caption."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple


class Figure(NamedTuple):
    mean: float = math.nan
    sd: float = math.nan
    low: float = math.nan
    high: float = math.nan
    emphasis: Literal["best", "tied", ""] = ""
    #: Footnote signs, which the caption explains.
    signs: str = ""
    decimals: int = 3

    @property
    def text(self) -> str:
        if math.isnan(self.mean):
            return "–"
        return " ± ".join(self._written(self.mean, self.sd))

    @property
    def interval(self) -> str:
        return "" if math.isnan(self.low) else f"[{', '.join(self._written(self.low, self.high))}]"

    def _written(self, *numbers: float) -> list[str]:
        return [f"{number:z.{self.decimals}f}" for number in numbers if not math.isnan(number)]


class PublicationTable(NamedTuple):
    #: The heading above the rows' names.
    stub: str
    #: For each column, its heading and the one beneath that, which may be blank.
    heads: Sequence[tuple[str, str]]
    lines: Sequence[tuple[str, Sequence[Figure]]]
    #: Takes the words for how the best and the ties are marked.
    caption: Callable[[str, str], str]

    @property
    def usual_caption(self) -> str:
        return self.caption("Bold", "Underlined")

    def titles(self) -> list[str]:
        """Return the headings on one line."""
        return [self.stub, *(", ".join(filter(None, head)) for head in self.heads)]
