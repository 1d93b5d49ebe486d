"""The Subgroups tab: a metric for each value of an annotation column, such as the centre."""

from collections.abc import Iterator

from pathforge_core.comparison.alignment import align
from pathforge_core.comparison.estimates import breakdown
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.figures.intervals import grouped_intervals
from pathforge_core.model.text import plural
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet
from pathforge_core.views.blocks.view import Block, Chart, Table, Text, caution, sentences
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.columns import groupings


def by_column(request: Request, paired: ScoredRuns) -> Iterator[Block]:
    metric, labels = request.metric, plural(request.task.label)
    available = groupings([scored.run for scored in paired], request.run_set.scope.label_column)
    if not available.values:
        cause = f"There is no column, such as center, that splits the {plural(request.sample_noun)}"
        yield caution(f"{cause} into subgroups.", "note")
        return
    column = request.choices.pick("Subgroups by", "by", list(available.values), available.usual())
    yield column
    table = breakdown(paired, metric, column.value)
    ticks = {row.slice: f"{row.slice} (n = {row.n:,})" for row in table.itertuples()}
    yield Chart(
        "breakdown", grouped_intervals(table, "slice", ticks, metric.full_heading, request.colors)
    )
    titles = {"slice": f"By {column.value}", "n": "n", "units": plural(align(paired).unit).title()}
    titles |= {"labels": labels.title()} if request.task.has_classes else {}
    titles |= {"value": metric.full_heading, **BOUNDS}
    layout = {"best": {"value": metric.sign}, "intervals": {"value": ("low", "high")}}
    yield Table(Sheet.of_runs("breakdown", table, titles, group="slice", **layout))
    case_mix = request.task.has_classes and (
        f"A macro average is over the {labels} present in its subgroup, so subgroups may differ "
        "because of their case mix."
    )
    yield Text(sentences("Lines are 95% CIs.", case_mix))
