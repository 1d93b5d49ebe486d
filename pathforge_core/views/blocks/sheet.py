"""A table, with what a reader needs to know to print it well."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd
from numpy.typing import ArrayLike

from pathforge_core.views.blocks.publication_table import PublicationTable

DASH = "–"
#: The titles of an interval's bounds.
BOUNDS = {"low": "95% low", "high": "95% high"}
DIFFERENCE_TITLES = {
    "difference": "Difference",
    "difference_low": "Difference low",
    "difference_high": "Difference high",
    "p": "p (Holm)",
}
DIFFERENCE_INTERVAL = {"difference": ("difference_low", "difference_high")}


@dataclass(frozen=True, eq=False)
class Sheet:
    """Every mapping is by the frame's column. Its ``name`` becomes the name of a download."""

    name: str
    frame: pd.DataFrame
    #: What a reader sees above a column, where that is not its name.
    titles: Mapping[str, str] = field(default_factory=dict)
    #: Columns with a best value: 1 if that is the highest, -1 if the lowest; or a sign a row.
    best: Mapping[str, ArrayLike] = field(default_factory=dict)
    #: The columns that hold a column's lower and upper bound.
    intervals: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    #: The column that splits the rows into groups, each with its own best.
    group: str | None = None
    decimals: int = 3
    #: These columns get four decimals, and are never rounded to 0.
    p_values: Collection[str] = ()
    #: Columns that a paper's table does without, such as ids.
    clerical: Collection[str] = ()
    #: The same figures laid out for reading, where the frame has them as a list.
    paper: PublicationTable | None = None

    @classmethod
    def of(cls, name: str, frame: pd.DataFrame, titles: Mapping[str, str], **layout: Any) -> Self:
        """Keep those of the columns that have titles, in the titles' order."""
        return cls(name, frame[[key for key in titles if key in frame]], titles, **layout)

    @classmethod
    def of_runs(
        cls, name: str, frame: pd.DataFrame, titles: Mapping[str, str], **layout: Any
    ) -> Self:
        """As ``of``, with the runs' names in front if there are several."""
        several = {"name": "Run"} if frame["run"].nunique() > 1 else {}
        return cls.of(name, frame, {**several, **titles}, **layout)

    def title(self, column: str) -> str:
        return self.titles.get(column, str(column))

    def printed(self) -> pd.DataFrame:
        """Write every cell as text, and each interval in brackets after its value."""
        bounds = {bound for pair in self.intervals.values() for bound in pair}
        columns = {}
        for name in self.frame.columns:
            if name not in bounds:
                cells = self.written(name)
                if name in self.intervals:
                    pairs = zip(cells, self.brackets(name), strict=True)
                    cells = [f"{cell} {bracket}".strip() for cell, bracket in pairs]
                columns[name] = cells
        return pd.DataFrame(columns, dtype=object)

    def written(self, name: str) -> list[str]:
        return [self._written(name, cell) for cell in self.frame[name]]

    def head(self, rows: int) -> Self:
        return replace(self, frame=self.frame.head(rows))

    def without(self, *columns: str) -> Self:
        return replace(self, frame=self.frame.drop(columns=list(columns)))

    def brackets(self, name: str) -> list[str]:
        low, high = (self.frame[bound] for bound in self.intervals[name])
        return [
            "" if pd.isna(a) else f"[{self._written(name, a)}, {self._written(name, b)}]"
            for a, b in zip(low, high, strict=True)
        ]

    def winning_cells(self) -> dict[str, list[bool]]:
        return {name: self._winners(name) for name in self.frame}

    def _winners(self, name: str) -> list[bool]:
        """Mark the rows that hold a column's best value, where there is a contest."""
        if name not in self.best:
            return [False] * len(self.frame)
        values = (self.frame[name] * self.best[name]).round(12)
        rivals = values.groupby(self.frame[self.group] if self.group else lambda row: 0)
        return list((values == rivals.transform("max")) & (rivals.transform("count") > 1))

    @cached_property
    def numeric(self) -> set[str]:
        return {name for name, kind in self.frame.dtypes.items() if kind.kind in "iuf"}

    def _written(self, name: str, cell: Any) -> str:
        if pd.isna(cell):
            return DASH if name in self.numeric else ""
        if pd.api.types.is_bool(cell):
            return "yes" if cell else "no"
        if name in self.p_values:
            return "<0.0001" if cell < 0.0001 else f"{cell:.4f}"
        if isinstance(cell, float):
            return f"{cell:z.{self.decimals}f}"
        return str(cell)
