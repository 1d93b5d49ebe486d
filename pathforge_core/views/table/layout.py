"""The summary table as a ``Sheet``, laid out as a paper does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.subgroups import COUNTS, TOO_SMALL
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.model.metric import Metric
from pathforge_core.tasks.regression.metrics.errors import MAE, RMSE
from pathforge_core.views.blocks.sheet import BOUNDS, DIFFERENCE_TITLES, Sheet
from pathforge_core.views.blocks.view import sentences
from pathforge_core.views.shared.cautions import positive_note
from pathforge_core.views.table.caption import APART, FEWER, OPTIMISTIC, SMALL, axis_name, caption

MEAN_RANK = "Mean rank"
_MOST_DECIMALS = 8
_PART_TITLES = {"mean": "mean", "sd": "SD", **BOUNDS, "footnotes": "marks", "emphasis": "emphasis"}
_LONG_TITLES = {"row": "Row", "column": "Column", "metric": "Metric", "n": "Runs"}
_LONG_TITLES |= {"samples": "Samples", "mean": "Mean", "sd": "SD", **BOUNDS, "best": "Best"}
_LONG_TITLES |= {"tied_with_best": "Tied with best", "mean_rank": MEAN_RANK}
_LONG_TITLES |= {"fewer_runs": "Fewer runs", "compared": "Compared", "caption": "Caption"}
#: The long form has these columns only if an option of the table fills them.
_OPTIONAL_TITLES = {"cut_off": "Cut-off", "optimistic": "Optimistic", **DIFFERENCE_TITLES}
_OPTIONAL_TITLES |= {"by": "Subgroups by", "group": "Subgroup", "patients": "Patients"}
_OPTIONAL_TITLES |= {"events": "Events", "remark": "Remark"}
_DIFFERENCE_PARTS = {"difference": "mean", "difference_low": "low", "difference_high": "high"}


def table_sheet(
    comparison: Comparison, descriptions: Sequence[str], cells: pd.DataFrame | None = None
) -> Sheet:
    """Lay out the rows' names, the columns and the mean ranks.

    ``cells`` are those of ``subgroups_of``, if each row is to be followed by its subgroups.
    """
    cells = comparison.cells if cells is None else cells
    layout = _Layout.of(comparison, cells)
    for column in comparison.grid.columns:
        layout.add_column(column)
    if len(comparison.grid.columns) > 1 and cells["mean_rank"].notna().any():
        layout.add_mean_ranks()
    sheet = layout.sheet(partial(caption, comparison, cells, descriptions))
    long_form = with_full_names(comparison, cells)
    long_form["caption"] = [sheet.usual_caption, *[""] * (len(cells) - 1)]
    filled = [key for key in _OPTIONAL_TITLES if key in cells and cells[key].notna().any()]
    filled = [key for key in filled if key != "optimistic" or cells[key].any()]
    titles = _LONG_TITLES | {key: _OPTIONAL_TITLES[key] for key in filled}
    return replace(sheet, long_form=Sheet.of(sheet.name, long_form, titles))


def with_full_names(comparison: Comparison, cells: pd.DataFrame) -> pd.DataFrame:
    """Return the cells for programs, which know rows and columns by their whole names."""
    names = {"row": comparison.grid.full_names, "column": comparison.grid.full_columns}
    return cells.assign(**{key: cells[key].replace(dict(full)) for key, full in names.items()})


def column_key(column: str, metric: Metric) -> str:
    """Name the column of ``table_sheet`` that has these means."""
    return f"{metric.key}:{column}"


def subgroup_names(cells: pd.DataFrame) -> pd.Series:
    """Write ``sex: female`` for each cell, or ``All`` for that of a whole cohort."""
    names = cells["by"].astype("str") + ": " + cells["group"].astype("str")
    return names.where(cells["group"].notna(), "All")


@dataclass(slots=True)
class _Layout:
    """The columns of the sheet, as they are added from left to right."""

    comparison: Comparison
    #: The cells with their marks, indexed by the number of the line that each is printed on.
    cells: pd.DataFrame
    lines: pd.RangeIndex
    columns: dict[str, Any]
    titles: dict[str, str]
    headings: dict[str, str] = field(default_factory=dict)
    subheadings: dict[str, str] = field(default_factory=dict)
    decimals: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, comparison: Comparison, cells: pd.DataFrame) -> "_Layout":
        grid, groups = comparison.grid, subgroup_names(cells)
        keys = pd.MultiIndex.from_arrays([cells["row"], groups])
        lines = pd.MultiIndex.from_product([grid.rows, groups.unique()])
        lines = lines[lines.isin(keys)]
        cells = _with_marks(cells).set_axis(lines.get_indexer(keys))
        columns = {"row": lines.get_level_values(0)}
        if cells["group"].notna().any():
            columns["subgroup"] = lines.get_level_values(1)
        settings = "" if grid.rows_are_runs else " · ".join(map(axis_name, grid.axes.rows))
        titles = {"row": settings.capitalize() or "Run", "subgroup": "Subgroup"}
        return cls(comparison, cells, pd.RangeIndex(len(lines)), columns, titles)

    def add_column(self, column: str) -> None:
        """Add a cohort's counts, its cut-off, and each metric with its difference."""
        comparison, cells = self.comparison, self.cells[self.cells["column"] == column]
        by_line = cells[~cells.index.duplicated()]
        plain = [name for name in COUNTS if name in cells and cells[name].notna().any()]
        for name in (*plain, *(["cut_off"] if column in comparison.with_cut_off() else [])):
            key = f"{name} {column}"
            self.columns[key] = by_line[name].reindex(self.lines).array
            self.titles[key] = self._add_heading(key, column, _OPTIONAL_TITLES[name])
            self.decimals[key] = 3 if name == "cut_off" else 0
        runs = [member.scored for member in comparison.grid.of_column(column)]
        for metric in comparison.metrics_of(column):
            key, own = column_key(column, metric), cells[cells["metric"] == metric.key]
            is_named = column == ALL or len(comparison.metrics) > 1
            name = metric.full_heading if is_named or self._has_extras else ""
            title = self._add_heading(key, column, name)
            if note := positive_note(runs, metric):
                self._add_heading(key, column, sentences(metric.full_heading, note))
            decimals = _decimals(own["mean"], metric)
            self._add_parts(
                key, title, decimals, own[["mean", "sd", "low", "high", "footnotes", "emphasis"]]
            )
            if own["difference"].notna().any():
                key = f"difference {key}"
                title = self._add_heading(key, column, f"Δ {metric.full_heading}")
                parts = own[list(_DIFFERENCE_PARTS)].rename(columns=_DIFFERENCE_PARTS)
                self._add_parts(key, title, decimals, parts)

    def add_mean_ranks(self) -> None:
        comparison, overall = self.comparison, self.cells[self.cells["group"].isna()]
        is_study = len(comparison.leading) > 1
        for group in [comparison.leading] if is_study else [(each,) for each in comparison.metrics]:
            key = f"rank {group[0].key}"
            ranks = overall.loc[overall["metric"].isin([m.key for m in group]), "mean_rank"]
            self.columns[key] = ranks[~ranks.index.duplicated()].reindex(self.lines).array
            name = "" if is_study or len(comparison.metrics) == 1 else group[0].full_heading
            self.titles[key], self.decimals[key] = self._add_heading(key, MEAN_RANK, name), 1

    def sheet(self, write_caption: partial[str]) -> Sheet:
        def columns_of(part: str) -> dict[str, str]:
            return {k: f"{part} {k}" for k in self.headings if f"{part} {k}" in self.columns}

        return Sheet(
            "_".join(("table", *(metric.key for metric in self.comparison.metrics))),
            pd.DataFrame(self.columns),
            self.titles,
            intervals={key: (low, f"high {key}") for key, low in columns_of("low").items()},
            headings=self.headings,
            subheadings=self.subheadings,
            column_decimals=self.decimals,
            sds=columns_of("sd"),
            emphases=columns_of("emphasis"),
            footnotes=columns_of("footnotes"),
            caption=write_caption,
        )

    @property
    def _has_extras(self) -> bool:
        """Whether some cohort has more columns than its metric's, which then needs its name."""
        has_differences = self.cells["difference"].notna().any()
        return bool(has_differences or "subgroup" in self.columns or self.comparison.with_cut_off())

    def _add_heading(self, key: str, column: str, name: str) -> str:
        """Put ``name`` under a column's heading, and return both on one line."""
        lines = [line for line in ("" if column == ALL else column, name) if line]
        self.headings[key] = lines[0]
        if len(lines) > 1:
            self.subheadings[key] = name
        return ", ".join(lines)

    def _add_parts(self, key: str, title: str, decimals: int, parts: pd.DataFrame) -> None:
        """Add the means, and each other part that any of the cells has."""
        for part, values in parts.reindex(self.lines).items():
            is_text = part in ("footnotes", "emphasis")
            values = values.fillna("") if is_text else values.astype(float)
            if part == "mean" or (any(values) if is_text else values.notna().any()):
                name = key if part == "mean" else f"{part} {key}"
                self.columns[name], self.decimals[name] = values.tolist(), decimals
                self.titles[name] = f"{title} {_PART_TITLES[str(part)]}"


def _decimals(means: pd.Series, metric: Metric) -> int:
    """An error is in the target's units, and may need more than three decimals to show at all."""
    if metric not in (MAE, RMSE) or not 0 < means.min() < 0.1:
        return 3
    return min(2 - math.floor(math.log10(means.min())), _MOST_DECIMALS)


def _with_marks(cells: pd.DataFrame) -> pd.DataFrame:
    """Add the columns footnotes and emphasis."""
    marks = {FEWER: cells["fewer_runs"], APART: ~cells["compared"], OPTIMISTIC: cells["optimistic"]}
    if "remark" in cells:
        marks[SMALL] = cells["remark"] == TOO_SMALL
    signs, is_tied = np.array(list(marks)), cells["tied_with_best"].fillna(False).astype(bool)
    return cells.assign(
        footnotes=["".join(signs[flags]) for flags in np.array(list(marks.values()), bool).T],
        emphasis=np.select([cells["best"].astype(bool), is_tied], ["best", "tied"], ""),
    )
