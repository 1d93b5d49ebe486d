"""A few runs side by side: a column for each, and every row on one scale."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from pathforge_core.comparison import side_by_side
from pathforge_core.comparison.alignment import align
from pathforge_core.comparison.errors import sample_errors
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.standings import against_first
from pathforge_core.confidence.predicted_labels import matching, predicted_labels
from pathforge_core.figures.scale import Scale
from pathforge_core.model.metric import Metric
from pathforge_core.model.text import count
from pathforge_core.views.blocks.grid import Cell, Grid, Line, Mark, Shade
from pathforge_core.views.blocks.sheet import DASH, Sheet, p_text
from pathforge_core.views.blocks.view import Block, Download, Text
from pathforge_core.views.compare.significance import interval_text
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.gallery import CardSpec, gallery_block
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun

_MOST_SETTINGS = 6
_MOST_LABELS = 8
_MOST_CONFUSED = 10


@dataclass(frozen=True, slots=True)
class SideBySide:
    """The first of the ``paired`` runs is the baseline."""

    request: Request
    paired: ScoredRuns
    metric: Metric
    #: Gives every metric with its interval, difference and p.
    comparison_sheet: Callable[[], Sheet]

    def blocks(self) -> Iterator[Block]:
        request, paired = self.request, self.paired
        values = side_by_side.metric_values(paired, compared_metrics(request, self.metric))
        lines = [
            *self._settings(),
            *self._estimates(),
            *self._others(values.iloc[1:]),
            *((*self._labels(), *self._confusion()) if request.task.has_classes else ()),
        ]
        yield Grid("side", run_headings(request, paired), lines)
        yield Download("side_by_side", self.comparison_sheet)
        remarked = [
            m for m in values.index[1:] if any(scored.result(m).remark for scored in paired)
        ]
        yield Text(cautions.explain_metrics(paired, *remarked))
        yield Text("The other tabs give the 95% CI of every metric.", "hint")
        yield from self._example()

    def _heading(self, words: str, aside: str = "") -> Line:
        return Line(
            [Cell(words, aside and f"({aside})", span=len(self.paired) + 1)], style="heading"
        )

    def _title(self, metric: Metric, style: str = "") -> Cell:
        return Cell(metric.full_heading, cautions.positive_note(self.paired, metric), style)

    def _settings(self) -> Iterator[Line]:
        table = side_by_side.differing_settings(self.paired)
        display_name = self.request.run_set.display_name
        for setting in table.columns[:_MOST_SETTINGS]:
            yield Line(
                [Cell(setting), *(Cell(display_name(value) or DASH) for value in table[setting])]
            )
        if more := list(table.columns[_MOST_SETTINGS:]):
            heading = Cell(aside=f"{count(len(more), 'more setting')}", span=len(self.paired))
            yield Line([Cell("also differ in"), heading._replace(link={"view": "metrics"})])

    def _estimates(self) -> Iterator[Line]:
        table = against_first(self.paired, self.metric)
        rows, colors = table.to_dict("records"), self.request.colors
        scale = Scale.around(table[["value", "low", "high"]].to_numpy(float).ravel())
        ends = table[["difference", "difference_low", "difference_high"]].to_numpy(float)[1:]
        around_zero = Scale.around([0, *ends.ravel(), *-ends.ravel()])
        values, differences = [], [Cell()]
        for row in rows:
            interval = row["low"], row["high"]
            mark = Mark.on(scale, row["value"], interval, rows[0]["value"], colors[row["run"]])
            values.append(Cell(f"{row['value']:.3f}", interval_text(*interval), "best", mark=mark))
        for row, (difference, low, high) in zip(rows[1:], ends, strict=True):
            mark = Mark.on(around_zero, difference, (low, high), 0, colors[row["run"]])
            aside = f"{interval_text(low, high, sign='+')} {p_text(row['p'])}"
            differences.append(Cell(f"{difference:+z.3f}", aside, "best", mark=mark))
        yield Line([self._title(self.metric, "best"), *values], style="apart")
        yield Line([Cell("difference", style="best"), *differences])

    def _others(self, values: pd.DataFrame) -> Iterator[Line]:
        are_alike = len({scored.sample_set for scored in self.paired}) == 1
        for metric, row in zip(values.index, values.to_numpy(), strict=True):
            # Values on different samples have no paired difference.
            cells = (x if are_alike else x._replace(aside="") for x in value_cells(row))
            yield Line([self._title(metric), *cells])

    def _labels(self) -> Iterator[Line]:
        table, units = side_by_side.shared_labels(self.paired, self.metric)
        if table.empty:
            return
        shown = table.loc[(table.max(axis=1) - table.min(axis=1)).nlargest(_MOST_LABELS).index]
        scale, noun = Scale(0, max(1, shown.max(axis=None))), self.request.task.label
        if (unit := align(self.paired).unit) == "sample":
            unit = self.request.sample_noun
        selection = ""
        if len(shown) < len(table):
            selection = f"the {len(shown)} of {len(table):,} that differ most"
        yield self._heading(f"{self.metric.label_heading} by {noun}", selection)
        for label, row in zip(shown.index, shown.to_numpy(), strict=True):
            cells = []
            for scored, value, cell in zip(self.paired, row, value_cells(row, 2), strict=True):
                color = self.request.colors[scored.id]
                mark = Mark.on(scale, value, guide=row[0], color=color, style="bar")
                cells.append(cell._replace(mark=mark, style="inline"))
            yield Line([Cell(label, f"({count(units[label], unit)})"), *cells])

    def _confusion(self) -> Iterator[Line]:
        request, noun = self.request, self.request.task.label
        cells = side_by_side.shared_confusions(
            self.paired, request.decision_config, "recall", _MOST_CONFUSED
        )
        if not (labels := list(cells[self.paired[0]]["label"].unique())):
            return
        meaning = f"rows are the true {noun} and columns the predicted one"
        if len(labels) < len(align(self.paired).labels):
            meaning += f"; the {len(labels)} most confused"
        yield self._heading("Confusion", meaning)
        matrices = (Cell(shades=_shades(cells[scored], len(labels))) for scored in self.paired)
        yield Line(
            [Cell(legend=[f"{at} {label}" for at, label in enumerate(labels, 1)]), *matrices]
        )

    def _example(self) -> Iterator[Block]:
        """Show the sample that the link names, or else one on which the runs disagree."""
        request, by_id = self.request, {scored.id: scored for scored in self.request.readable}
        if not request.has_pictures or not all(scored.run.lists_samples for scored in self.paired):
            return
        runs, typed = [by_id[scored.id] for scored in self.paired], request.choices.text("query")
        if request.task.has_classes:
            table = predicted_labels(runs[0], request.decision_config)
            usual = table[table["query"] == side_by_side.disputed_sample(self.paired, request.k)]
        else:
            table = usual = sample_errors(runs[0])
        named = matching(table, query=typed)
        cards = CardSpec.of(request, runs).cards((named if typed and len(named) else usual).head(1))
        yield Text(f"One {request.sample_noun}", "heading")
        yield gallery_block(request, "example", cards)


def compared_metrics(request: Request, metric: Metric) -> tuple[Metric, ...]:
    """Return the metric and its companions. After thresholds, those that need scores are out."""
    has_scores = not request.decision_config.threshold_config
    metrics = request.task.companions(metric)
    return tuple(each for each in metrics if has_scores or each.uses_only_labels)


def run_headings(request: Request, scored_runs: Sequence[ScoredRun], style: str = "") -> list[Cell]:
    """Return a blank corner and each run's name. The first run is the baseline."""
    baseline, *others = (
        Cell(scored.name, style=style, color=request.colors.get(scored.id, ""))
        for scored in scored_runs
    )
    return [Cell(), baseline._replace(aside="(baseline)"), *others]


def value_cells(values: Sequence[float], decimals: int = 3) -> Iterator[Cell]:
    """Write each run's value, followed by its difference from the first one, the baseline's."""
    for at, value in enumerate(values):
        difference = value - values[0]
        aside = f"{difference:+z.{decimals}f}" if at and not math.isnan(difference) else ""
        yield Cell(DASH if math.isnan(value) else f"{value:z.{decimals}f}", aside)


def _shades(cells: pd.DataFrame, rows: int) -> list[list[Shade]]:
    shades = [
        Shade(
            0 if math.isnan(value) else value,
            f"{label} → {predicted}: {size:,}",
            is_right=label == predicted,
        )
        for label, predicted, size, value in zip(
            *(cells[name] for name in ("label", "predicted", "count", "value")), strict=True
        )
    ]
    width = len(shades) // rows
    return [shades[start : start + width] for start in range(0, len(shades), width)]
