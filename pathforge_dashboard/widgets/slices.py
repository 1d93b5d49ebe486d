"""The breakdown of a metric by an annotation column, which two pages offer."""

from pathforge_core.comparison.alignment import align
from pathforge_core.comparison.breakdown import breakdown
from pathforge_core.figures.intervals import grouped_intervals
from pathforge_core.model.metric import Metric
from pathforge_core.views.sheets import breakdown_sheet
from pathforge_core.workspace.columns import slice_values, usual_grouping
from pathforge_core.workspace.entry import Entry
from pathforge_dashboard.widgets import show, text, url


def by_column(entries: list[Entry], metric: Metric) -> None:
    if not (
        columns := list(
            slice_values([entry.run for entry in entries], entries[0].scope.label_column)
        )
    ):
        text.message("There is no column, such as center, that splits the samples into groups.")
        return
    column = url.choice("Break down by", "by", columns, usual_grouping(columns), width=260)
    table = breakdown(tuple(entries), metric, column)
    ticks = {row.slice: f"{row.slice} (n = {row.n:,})" for row in table.itertuples()}
    show.figure("breakdown", grouped_intervals(table, "slice", ticks, metric.full_title))
    show.table(breakdown_sheet(table, column, align(tuple(entries)).unit, metric))
    text.caption("A macro mean is over the labels in its slice, so slices may differ by case mix.")
