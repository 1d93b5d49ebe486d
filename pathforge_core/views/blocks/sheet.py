"""The one table type, which pages draw and every format writes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, Literal, NamedTuple, Self

import pandas as pd
from numpy.typing import ArrayLike

DASH = "–"
_SMALLEST_P_SHOWN = 0.001
#: The titles of an interval's bounds.
BOUNDS = {"low": "95% low", "high": "95% high"}
DIFFERENCE_TITLES = {
    "difference": "Difference",
    "difference_low": "Difference low",
    "difference_high": "Difference high",
    "p": "p (Holm)",
}
DIFFERENCE_INTERVAL = {"difference": ("difference_low", "difference_high")}


#: ``tied`` marks a value that is not significantly different from the best.
Emphasis = Literal["best", "tied", ""]


class PrintedCell(NamedTuple):
    """The parts of a cell as text, such as ``0.81 ± 0.02``, ``[0.77, 0.85]`` and ``†``."""

    text: str
    interval: str
    emphasis: Emphasis
    footnotes: str

    def __str__(self) -> str:
        return " ".join(filter(None, (self.text + self.footnotes, self.interval)))


@dataclass(frozen=True, eq=False)
class Sheet:
    """A data frame, with the information that is needed to print it.

    Every mapping is keyed by the frame's column names. ``name`` becomes the name of a download.

    Examples
    --------
    >>> frame = pd.DataFrame({"run": ["UNI"], "value": [0.91], "low": [0.87], "high": [0.94]})
    >>> sheet = Sheet("ranking", frame, {"value": "AUROC"}, intervals={"value": ("low", "high")})
    >>> sheet.printed()["value"][0]
    '0.910 [0.870, 0.940]'
    """

    name: str
    frame: pd.DataFrame
    #: A column's header, if that is not its name. Programs read these in CSV and Excel files.
    titles: Mapping[str, str] = field(default_factory=dict)
    #: Columns with a best value: 1 if higher is better, -1 if lower, or a sign for each row.
    best: Mapping[str, ArrayLike] = field(default_factory=dict)
    #: The columns that hold a column's lower and upper bound.
    intervals: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    #: The column that splits the rows into groups, each with its own best.
    group: str | None = None
    decimals: int = 3
    #: These columns get four decimals, and are never rounded to 0.
    p_values: Collection[str] = ()
    #: Columns that LaTeX leaves out, such as ids.
    clerical: Collection[str] = ()
    #: What the screen and the printed formats show in place of a title, and on a line beneath it.
    headings: Mapping[str, str] = field(default_factory=dict)
    subheadings: Mapping[str, str] = field(default_factory=dict)
    #: The columns whose number of decimals is not ``decimals``.
    column_decimals: Mapping[str, int] = field(default_factory=dict)
    #: The columns that hold a column's standard deviation, ``Emphasis`` and footnote signs.
    sds: Mapping[str, str] = field(default_factory=dict)
    emphases: Mapping[str, str] = field(default_factory=dict)
    footnotes: Mapping[str, str] = field(default_factory=dict)
    #: Writes the caption, given the words for how the best values and their ties are marked.
    #: A sheet that has a caption is typeset as a journal's table is.
    caption: Callable[[str, str], str] | None = None
    #: Without a caption: which runs and samples it is about, for the formats that go into a paper.
    scope: str = ""
    #: The same numbers with one row for each cell. CSV has only these, and Excel has both.
    long_form: "Sheet | None" = None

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

    def heading(self, column: str) -> tuple[str, str]:
        return self.headings.get(column, self.title(column)), self.subheadings.get(column, "")

    def decimals_of(self, column: str) -> int:
        return self.column_decimals.get(column, self.decimals)

    @cached_property
    def usual_caption(self) -> str:
        """The caption for any format that has bold and underlined type."""
        return self.caption("Bold", "Underlined") if self.caption else self.scope

    @property
    def main_columns(self) -> list[str]:
        """The columns that are printed. The others are printed within these columns' cells."""
        within = {bound for pair in self.intervals.values() for bound in pair}
        within |= {*self.sds.values(), *self.emphases.values(), *self.footnotes.values()}
        return [name for name in self.frame.columns if name not in within]

    @property
    def stubs(self) -> list[str]:
        """The leading columns of text, which name the rows. There is at least one."""
        first, *others = self.main_columns
        return [first, *takewhile(lambda name: name not in self.numeric, others)]

    def cells(self, name: str) -> list[PrintedCell]:
        texts, blanks = self.written(name), [""] * len(self.frame)
        if sd := self.sds.get(name):
            pairs = zip(texts, self.written(sd), strict=True)
            texts = [mean if spread == DASH else f"{mean} ± {spread}" for mean, spread in pairs]
        intervals = self.brackets(name) if name in self.intervals else blanks
        footnotes = self.frame[self.footnotes[name]] if name in self.footnotes else blanks
        return list(map(PrintedCell, texts, intervals, self.emphasis_of(name), footnotes))

    def printed(self) -> pd.DataFrame:
        """Write every cell as text, and each interval in brackets after its value."""
        columns = {name: list(map(str, self.cells(name))) for name in self.main_columns}
        return pd.DataFrame(columns, dtype=object)

    def emphasis_of(self, name: str) -> list[Emphasis]:
        if name in self.emphases:
            return list(self.frame[self.emphases[name]])
        return ["best" if wins else "" for wins in self._winners(name)]

    def written(self, name: str) -> list[str]:
        return [self._written(name, cell) for cell in self.frame[name]]

    def head(self, rows: int) -> Self:
        return replace(self, frame=self.frame.head(rows))

    def without(self, *columns: str) -> Self:
        return replace(self, frame=self.frame.drop(columns=list(columns)))

    def only(self, main_columns: Sequence[str]) -> Self:
        """Keep some main columns, and those that are printed within their cells."""
        kept = {
            *main_columns,
            *(end for name in main_columns for end in self.intervals.get(name, ())),
        }
        for parts in (self.sds, self.emphases, self.footnotes):
            kept |= {parts[name] for name in main_columns if name in parts}
        return replace(self, frame=self.frame[[name for name in self.frame if name in kept]])

    def brackets(self, name: str) -> list[str]:
        low, high = (self.frame[bound] for bound in self.intervals[name])
        return [
            "" if pd.isna(a) else f"[{self._written(name, a)}, {self._written(name, b)}]"
            for a, b in zip(low, high, strict=True)
        ]

    def _winners(self, name: str) -> list[bool]:
        """Flag the rows with a column's best value, in groups that have several values."""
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
            return f"{cell:z.{self.decimals_of(name)}f}"
        return str(cell)


def p_text(p: float) -> str:
    """Write a p-value for a sentence, or nothing if there is none."""
    if pd.isna(p):
        return ""
    return f"p < {_SMALLEST_P_SHOWN}" if p < _SMALLEST_P_SHOWN else f"p = {p:.2g}"


def with_interval(value: float, low: float, high: float, decimals: int = 3) -> str:
    """Write ``0.877 (0.791–0.947)``, or just the value if it has no interval."""
    value_text, *ends = (f"{number:z.{decimals}f}" for number in (value, low, high))
    return value_text if pd.isna(low) else f"{value_text} {in_parentheses(*ends)}"


def in_parentheses(low: str, high: str) -> str:
    """Write an interval as journals do. Beside a minus sign, a dash would be misread."""
    return f"({low} to {high})" if "-" in low + high else f"({low}{DASH}{high})"
