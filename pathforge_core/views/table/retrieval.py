"""The Table page's tabs for retrieval: a table by label, and the curves against k."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.comparison.labels import label_sizes, per_label
from pathforge_core.comparison.ranking import curves
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.figures.runs import metric_curves
from pathforge_core.model.metric import Metric
from pathforge_core.model.text import plural
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Chart, Row, Table, Text, join_names, sentences
from pathforge_core.views.shared.request import MOST_SELECTED
from pathforge_core.views.table.caption import averaged_over
from pathforge_core.workspace.scored_run import ScoredRun

#: Unless the URL picks rows, this many of a column's best are shown.
USUAL_ROWS = 4
_MOST_LABELS = 200


class _ChosenCells(NamedTuple):
    controls: Row
    #: Words that name the column, if the table has several.
    where: str
    #: The runs of each chosen row in that column.
    runs: dict[str, list[ScoredRun]]
    #: Says which rows these are, and what their values are averaged over.
    remark: str

    @classmethod
    def of(cls, choices: Choices, comparison: Comparison) -> "_ChosenCells":
        column = choices.pick("Column", "column", comparison.grid.columns)
        ordered, metric = comparison.rows_in(column.value), comparison.leading[0]
        rows = choices.picks(
            "Rows", "of", {x: x for x in comparison.grid.rows}, ordered[:USUAL_ROWS]
        )
        shown = [row for row in rows.values if row in ordered][:MOST_SELECTED] or ordered[:1]
        over, is_cut = averaged_over(comparison), shown == ordered[: len(shown)] != ordered
        return cls(
            Row([rows, *([column] if len(column.options) > 1 else [])]),
            "" if column.value == ALL else f" for {column.value}",
            {
                row: [x.scored for x in comparison.grid.valued((row, column.value), metric)]
                for row in shown
            },
            sentences(
                is_cut and f"The best {len(shown)} of {len(ordered):,} methods are shown.",
                over and f"Values are means over {over}.",
            ),
        )


def by_label(choices: Choices, comparison: Comparison) -> Iterator[Block]:
    cells = _ChosenCells.of(choices, comparison)
    yield cells.controls
    sizes, totals = label_sizes(next(iter(cells.runs.values()))[0])
    lines = [*sizes.index, "Macro average", "Micro average"]
    columns: dict[str, Sequence[object]] = {"label": lines}
    columns |= {noun: [*sizes[noun], totals[noun], totals[noun]] for noun in totals}
    titles = {"label": "Label"} | {noun: plural(noun).title() for noun in totals}
    headings, subheadings = {}, {}
    for row, runs in cells.runs.items():
        for metric in comparison.metrics:
            key = f"{metric.key}:{row}"
            columns[key] = _by_label_and_averaged(runs, metric, list(sizes.index))
            titles[key], headings[key], subheadings[key] = (
                f"{row}, {metric.heading}",
                row,
                metric.heading,
            )
    names = join_names([each.heading for each in comparison.metrics])
    caption = sentences(
        f"{names} by the query's label{cells.where}.",
        "The macro average weights all labels equally, and the micro average all queries.",
        cells.remark,
    )
    sheet = Sheet("table_labels", pd.DataFrame(columns), titles, caption=lambda *_: caption)
    sheet = replace(sheet, headings=headings, subheadings=subheadings)
    yield from (Table(sheet, _MOST_LABELS), Text(caption))


def against_k(choices: Choices, comparison: Comparison) -> Iterator[Block]:
    cells, metric = _ChosenCells.of(choices, comparison), comparison.leading[0]
    yield cells.controls
    points = pd.concat(
        curves(runs, metric).assign(run=row, name=row) for row, runs in cells.runs.items()
    )
    means = points.groupby(["run", "name", "k"], sort=False, as_index=False)["value"].mean()
    title = f"{metric.average.title()} {metric.title}"
    caption = sentences(f"{title} against the number of hits, k{cells.where}.", cells.remark)
    sheet = Sheet.of("curves", means, {"name": "Method", "k": "k", "value": title})
    yield Chart("curves", metric_curves(means, title=title), sheet, caption=caption)


def _by_label_and_averaged(runs: list[ScoredRun], metric: Metric, labels: list[str]) -> list[float]:
    """Return each label's value, and then the macro and the micro average."""
    values = per_label(runs, metric)
    averages = values.drop_duplicates("run")[["macro", "micro"]].mean()
    return [*values.groupby("label")["value"].mean().reindex(labels), *averages]
