"""Which labels are weak, and why do macro and micro differ?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from pathforge_core.comparison.alignment import align
from pathforge_core.comparison.labels import (
    in_order,
    label_estimates,
    largest_first,
    macro_micro_gap,
    per_label,
    weakest_first,
)
from pathforge_core.confidence.predicted_labels import DecisionConfig
from pathforge_core.figures.heatmaps import label_heatmap
from pathforge_core.figures.labels import gap_bars, label_bars, size_scatter
from pathforge_core.model.metric import Metric
from pathforge_core.model.text import plural
from pathforge_core.views.blocks.choices import Changes, to_page
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Link,
    Row,
    Tab,
    Table,
    Tabs,
    Text,
    sentences,
    view,
)
from pathforge_core.views.classes.roc import roc
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.subgroups import by_column
from pathforge_core.workspace.scored_run import ScoredRun, stacked

_MOST_BARS = 60
_MOST_RUNS = 30
_ORDERS = {"value": "Weakest first", "size": "Largest first"}


@view
def labels(request: Request) -> Iterator[Block]:
    metric, scored_runs, noun = request.metric, request.readable, request.task.label
    yield from cautions.about_selection(request)
    yield from cautions.about_comparability(scored_runs)
    yield from cautions.list_lengths(scored_runs, metric)
    yield from cautions.thresholds_unused(request)
    tables, refusals = cautions.try_each(scored_runs, partial(_with_intervals, metric))
    yield from refusals
    table = pd.concat(tables.values(), ignore_index=True)
    weakest, means = weakest_first(table, metric), table.groupby("label")["value"].mean()
    over = ", on average over these runs" if len(tables) > 1 else ""
    worst = ", ".join(f"{label} ({means[label]:.2f})" for label in weakest[:3])
    yield Text(f"Weakest by {metric.label_heading}{over}: {worst}.", "answer")
    sort = request.choices.pick("Sort", "sort", _ORDERS, style="tabs")
    shown = _Labels(request, table, weakest if sort.value == "value" else largest_first(table))
    tabs = {
        "bars": Tab(f"By {noun}", shown.bars, is_reported=True),
        "runs": Tab(f"{noun.title()} by run", shown.runs),
        "size": Tab("Against size", shown.size),
    }
    if "roc" in request.task.tabs:
        tabs["roc"] = Tab("ROC and PR", lambda: roc(request, shown.order))
    if metric.has_both_averages:
        tabs["gap"] = Tab("Macro and micro", shown.gap)
    tabs |= {"slices": Tab("Subgroups", shown.slices), "table": Tab("Table", shown.listing)}
    yield Tabs.of(request.choices, tabs, sort)
    yield Text(cautions.explain_metrics(scored_runs, metric), "detail")
    yield from cautions.provenance(request)


def _with_intervals(metric: Metric, scored: ScoredRun) -> pd.DataFrame:
    return per_label([scored], metric).merge(label_estimates(scored, metric), "left", "label")


@dataclass(frozen=True, slots=True, eq=False)
class _Labels:
    request: Request
    table: pd.DataFrame
    order: list[str]

    def bars(self) -> Iterator[Block]:
        task, order, samples = self.request.task, self.order, plural(self.request.sample_noun)
        title, colors = self.request.metric.label_heading, self.request.colors
        drawn = label_bars(self.table, labels=order[:_MOST_BARS], title=title, colors=colors)

        def only(label: str) -> Changes:
            return {"label": label, **dict.fromkeys(("predicted", "query", "outcome"))}

        positions = (trace.y if trace.type == "bar" else () for trace in drawn.data)
        clicks = [[to_page("queries", only(order[at])) for at in bars] for bars in positions]
        yield Chart("labels", drawn, Sheet("labels", self.table), clicks)
        yield self._limit_notice()
        yield Text(self._about_intervals())
        label = self.request.choices.pick(task.label.title(), "label", order, resets=("predicted",))
        yield Row([label, Link("queries", only(label.value), f"Open its {samples}")])
        yield Text(f"Click a bar to open the {task.label}'s {samples}.", "hint")

    def runs(self) -> Iterator[Block]:
        best = next(iter(self.request.groups), ())
        rows = {scored.id: scored for scored in (*self.request.readable, *best[:_MOST_RUNS])}
        table = per_label(list(rows.values()), self.request.metric)
        yield self._limit_notice()
        yield Chart("label_by_run", label_heatmap(table, self.order[:_MOST_BARS]))
        yield Text(
            f"The selected runs, then the best {min(len(best), _MOST_RUNS)} of {len(best):,}."
        )

    def size(self) -> Iterator[Block]:
        title, colors = self.request.metric.label_heading, self.request.colors
        yield Chart("label_size", size_scatter(self.table, title, colors))

    def gap(self) -> Iterator[Block]:
        noun = self.request.task.label
        for run, rows in self.table.groupby("run", sort=False):
            gap = macro_micro_gap(rows)
            yield Text(rows["name"].iloc[0], "lead")
            yield Text(_gap_sentence(gap, noun))
            yield Chart(f"gap_{run}", gap_bars(gap.head(20)))
        yield Text(
            f"A small {noun} that scores high, or a large one that scores low, lifts macro above "
            "micro."
        )

    def slices(self) -> Iterator[Block]:
        runs, problems = cautions.try_each(self.request.readable, lambda scored: align((scored,)))
        yield from problems
        yield from by_column(self.request, tuple(runs))

    def listing(self) -> Iterator[Block]:
        request = self.request
        titles = {"label": request.task.label.title(), "value": request.metric.label_heading}
        name, table, titles = "labels", self.table, titles | BOUNDS | {"count": "n"}
        intervals, headings = {"value": ("low", "high")}, {}
        if "classes" in request.task.tabs and request.metric.uses_only_labels:
            tables, _ = cautions.try_each(
                request.readable, lambda scored: DecisionConfig().confusion(scored).per_class()
            )
            name, table, intervals = "per_class", stacked(tables), {}
            titles = {"label": "Class", "precision": "Precision", "recall": "Recall", "f1": "F1"}
            titles["support"] = "Support"
            headings = {"precision": "Precision (PPV)", "recall": "Recall (sensitivity)"}
        rows = in_order(table[table["label"].isin(self.order)], self.order)
        yield Table(Sheet.of_runs(name, rows, titles, intervals=intervals, headings=headings), 60)

    def _about_intervals(self) -> str:
        task, table = self.request.task, self.table
        if table["units"].isna().all():
            return (
                f"There are no CIs, as the results of single {plural(task.sample)} were not saved."
            )
        unit = next(iter(table["unit"].dropna()), self.request.sample_noun)
        return sentences(
            f"Lines are 95% CIs, not corrected for the number of {plural(task.label)}.",
            (table["units"] == 1).any() and f"A pale bar has only one {unit}, and so no CI.",
        )

    def _limit_notice(self) -> Text:
        total = f"{len(self.order):,} {plural(self.request.task.label)}"
        notice = f"The first {_MOST_BARS} of {total} are drawn. The table lists all."
        return Text(notice if len(self.order) > _MOST_BARS else "")


def _gap_sentence(gap: pd.DataFrame, noun: str) -> str:
    macro, micro = gap["macro"].iloc[0], gap["micro"].iloc[0]
    sentence = f"Macro {macro:.3f} minus micro {micro:.3f} is {macro - micro:+.3f}."
    if abs((top := gap.iloc[0])["contribution"]) >= 5e-4:
        sentence += (
            f" The largest part, {top['contribution']:+.3f}, comes from {top['label']} "
            f"({top['value']:.3f}, n = {top['count']:,})."
        )
    if abs(rest := macro - micro - gap["contribution"].sum()) >= 5e-4:
        sentence += (
            f" A further {rest:+.3f} belongs to no {noun}: this micro pools all predictions."
        )
    return sentence
