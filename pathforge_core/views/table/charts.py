"""The Table page's figures: a heatmap, the mean ranks, ROC curves and each fold's value."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.roc import curve_points, mean_roc
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.ranks import mean_ranks, relative_values
from pathforge_core.figures.folds import fold_values
from pathforge_core.figures.heatmaps import method_heatmap
from pathforge_core.figures.intervals import rank_plot
from pathforge_core.figures.roc import roc_curves
from pathforge_core.model.problem import InputError, note
from pathforge_core.stats.resampling import DRAWS
from pathforge_core.tasks.classification.metrics.auroc import AUROC
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet, with_interval
from pathforge_core.views.blocks.view import Block, Chart, Row, Text, join_names, sentences
from pathforge_core.views.shared.cautions import heading_for
from pathforge_core.views.shared.request import MOST_SELECTED
from pathforge_core.views.table.caption import averaged_over

#: A figure shows one column at a time beyond this many cells, and never more rows.
_MOST_DRAWN = 40
_MOST_COLUMNS_DRAWN = 6
_USUAL_CURVES = 4
_CELL_TITLES = {"row": "Row", "column": "Column", "metric": "Metric", "mean": "Value"}
_RANK_TITLES = {"row": "Row", "value": "Mean rank", **BOUNDS, "first": "Share ranked first"}
_CURVE_TITLES = {
    "run": "Row",
    "part": "Part",
    "fpr": "1 − specificity",
    "recall": "Sensitivity",
    **BOUNDS,
}


@dataclass(frozen=True, slots=True, eq=False)
class TableCharts:
    choices: Choices
    comparison: Comparison

    def heatmap(self) -> Iterator[Block]:
        rows, cells = self._rows, relative_values(self.comparison)
        cells = cells[cells["row"].isin(rows)]
        columns = [name for name in self.comparison.grid.columns if name in set(cells["column"])]
        caption = sentences(
            f"{self._heading} of each method on each set of samples. The colour runs from the "
            "worst value on a set to the best, which is the strongest.",
            cells["shade"].isna().any() and "A value without colour is not compared.",
            self._cut_short,
        )
        sheet = Sheet.of("heatmap", cells, _CELL_TITLES)
        yield Chart("heatmap", method_heatmap(cells, rows, columns), sheet, caption=caption)

    def ranks(self) -> Iterator[Block]:
        table, by_patient = mean_ranks(self.comparison)
        first, size = table.iloc[0], len(self.comparison.ranked_columns())
        yield Text(
            f"{first['row']} has a mean rank of {first['value']:.1f} (95% CI {first['low']:.1f} to "
            f"{first['high']:.1f}), and is first in {first['first']:.0%} of the resamples.",
            "lead",
        )
        method = (
            "The CI of a mean rank spans the ranks that no significant difference rules out (max-t "
            f"test on {DRAWS:,} bootstrap resamples of patients), and holds for these columns only."
            if by_patient
            else f"CIs of mean ranks are from {DRAWS:,} bootstrap resamples of the {size} columns, "
            "as not every cell has resamples of its patients."
        )
        caption = sentences(
            f"Mean rank by {self._heading} over {size} columns, with 95% CIs.",
            method,
            self._cut_short,
        )
        sheet = Sheet.of("ranks", table, _RANK_TITLES, intervals={"value": ("low", "high")})
        yield Chart("ranks", rank_plot(table.head(_MOST_DRAWN)), sheet, caption=caption)
        yield Text(method, "method")

    def roc(self) -> Iterator[Block]:
        """The summary must have the AUROC among its metrics."""
        grid, cells = self.comparison.grid, roc_cells(self.comparison)
        column = self.choices.pick("Column", "column", grid.columns, cells["column"].iloc[0])
        cells = cells[cells["column"] == column.value].set_index("row")
        cells = cells.loc[
            [row for row in self.comparison.rows_in(column.value) if row in cells.index]
        ]
        # Unless asked for, a row that is on other samples would pass for a rival.
        usual = list(cells.index[cells["compared"]])[:_USUAL_CURVES] or list(cells.index[:1])
        rows = self.choices.picks("Rows", "of", {row: row for row in grid.rows}, usual)
        yield Row([rows, *([column] if len(column.options) > 1 else [])])
        if not (drawn := [row for row in rows.values if row in cells.index][:MOST_SELECTED]):
            raise InputError(
                note("no-curves", "These rows have no ROC curve in this column", "Pick others.")
            )
        # The AUROC is the same for either of two classes, so all curves can be for the same one.
        positive = grid.valued((drawn[0], column.value), AUROC)[0].scored.summary.positive_class
        bands, curves, label = [], [], positive.name if positive else ""
        for row in drawn:
            runs = tuple(member.scored for member in grid.valued((row, column.value), AUROC))
            cell = cells.loc[row]
            name = f"{row}: {with_interval(cell['mean'], cell['low'], cell['high'])}"
            bands.append(band := mean_roc(runs, label).assign(run=row, name=name))
            exact = curve_points(runs[0], label) if label and len(runs) == 1 else band
            curves.append(exact.assign(run=row, name=name))
        over = averaged_over(self.comparison)
        caption = sentences(
            f"ROC curves{'' if column.value == ALL else f' on {column.value}'},",
            f"for {positive.name}," if positive else "averaged over the classes (one-vs-rest),",
            "with pointwise 95% bootstrap confidence bands.",
            over and f"Sensitivities are averaged over {over}.",
            "The legend gives the AUROC with its 95% CI, and the diagonal is chance.",
            not cells.loc[drawn, "compared"].all() and "The rows are not all on the same samples.",
        )
        figure = roc_curves(pd.concat(curves), bands=pd.concat(bands))
        parts = [
            pd.concat(curves).assign(part="curve", low=math.nan, high=math.nan),
            pd.concat(bands).assign(part="band"),
        ]
        sheet = Sheet.of("roc", pd.concat(parts, ignore_index=True), _CURVE_TITLES)
        yield Chart("roc", figure, sheet, caption=caption)

    def folds(self) -> Iterator[Block]:
        comparison, rows, columns = self.comparison, self._rows, self.comparison.grid.columns
        if not shows_all_folds(comparison):
            yield (pick := self.choices.pick("Column", "column", columns))
            columns = [pick.value]
        metric, values = comparison.leading_in(columns[0]), comparison.values
        values = values[(values["metric"] == metric.key) & values["column"].isin(columns)]
        runs = [member.scored for at in columns for member in comparison.grid.of_column(at)]
        title = heading_for(runs, metric)
        where = f" on {columns[0]}" if len(columns) == 1 and columns != [ALL] else ""
        caption = sentences(
            f"{title} of each run{where}. A line marks the mean. The spread of the runs is not a "
            "standard error.",
            self._cut_short,
        )
        figure = fold_values(values, rows, columns, title)
        yield Chart("folds", figure, Sheet("folds", values), caption=caption)

    @property
    def _rows(self) -> list[str]:
        return self.comparison.grid.rows[:_MOST_DRAWN]

    @property
    def _cut_short(self) -> str:
        total = len(self.comparison.grid.rows)
        return f"The best {_MOST_DRAWN} of {total:,} rows are drawn." if total > _MOST_DRAWN else ""

    @property
    def _heading(self) -> str:
        runs = [member.scored for member in self.comparison.grid.members()]
        return join_names([heading_for(runs, metric) for metric in self.comparison.leading])


def shows_all_folds(comparison: Comparison) -> bool:
    """Return whether the runs of all columns fit in one figure."""
    rows, columns = len(comparison.grid.rows), len(comparison.grid.columns)
    fits = columns <= _MOST_COLUMNS_DRAWN and columns * rows <= _MOST_DRAWN
    return columns == 1 or (fits and len(comparison.leading) == 1)


def roc_cells(comparison: Comparison) -> pd.DataFrame:
    """Return the cells that have ROC curves."""
    cells = comparison.of(AUROC)
    return cells[cells["recomputed"]]
