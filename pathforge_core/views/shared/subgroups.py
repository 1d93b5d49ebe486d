"""The Subgroups tab: a metric for each value of an annotation column, such as the centre."""

from collections.abc import Iterator

from pathforge_core.comparison.alignment import align
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.standings import compare_runs
from pathforge_core.comparison.subgroups import subgroups_of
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
    cells, problems = subgroups_of(compare_runs(paired, metric), (column.value,))
    table = cells.dropna(subset=["group", "mean"]).rename(columns={"row": "run", "mean": "value"})
    table["name"] = table["run"].map({scored.id: scored.name for scored in paired})
    yield from problems
    ticks = {row.group: f"{row.group} (n = {row.samples:,})" for row in table.itertuples()}
    yield Chart(
        "breakdown", grouped_intervals(table, "group", ticks, metric.full_heading, request.colors)
    )
    units = plural(align(paired[:1]).unit).title()
    titles = {"group": f"By {column.value}", "samples": "n", "patients": units}
    titles |= {"value": metric.full_heading, **BOUNDS}
    layout = {"best": {"value": metric.sign}, "intervals": {"value": ("low", "high")}}
    yield Table(Sheet.of_runs("breakdown", table, titles, group="group", **layout))
    case_mix = request.task.has_classes and (
        f"A macro average is over the {labels} present in its subgroup, so subgroups may differ "
        "because of their case mix."
    )
    yield Text(sentences("Lines are 95% CIs.", case_mix))
