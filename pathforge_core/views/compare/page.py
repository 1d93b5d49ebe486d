"""How do these runs differ, and is it more than chance?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from pathforge_core.comparison import side_by_side
from pathforge_core.comparison.alignment import align
from pathforge_core.comparison.groups import ScoredRuns, differences
from pathforge_core.comparison.standings import DIFFERENCES, against_first, standings
from pathforge_core.confidence.threshold_config import ACCEPT_ALL
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.figures.heatmaps import compact, confusion_heatmap, difference_heatmap
from pathforge_core.figures.intervals import grouped_intervals
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, note
from pathforge_core.model.text import count, plural
from pathforge_core.views.blocks.sheet import BOUNDS, DIFFERENCE_INTERVAL, DIFFERENCE_TITLES, Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Link,
    Row,
    Tab,
    Table,
    Tabs,
    Text,
    caution,
    sentences,
    view,
)
from pathforge_core.views.compare.side_by_side import SideBySide, compared_metrics
from pathforge_core.views.compare.significance import (
    after_correction,
    comparison_headline,
    tied_by_selection,
)
from pathforge_core.views.confusion.page import SCALE_MEANINGS
from pathforge_core.views.runs.page import curves_chart
from pathforge_core.views.shared import cautions, methods, threshold_text
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.subgroups import by_column
from pathforge_core.views.shared.threshold_links import THRESHOLD_PARAMETERS

_MOST_LABELS = 25
_QUALIFIERS = {"before": "", "plurality": "by plurality vote", "after": "with thresholds"}


@view
def compare(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    if len(request.selected) < 2:
        remedy = "Pick a second one." if len(request.scored_runs) > 1 else "There is no other here."
        raise InputError(note("needs-two", "A comparison needs two runs", remedy))
    task, decision_config, baseline = request.task, request.decision_config, request.baseline
    metric = request.metric
    if decision_config.threshold_config and not metric.uses_only_labels:
        metric = task.sibling(metric, "macro_f1")
        yield caution(
            f"{request.metric.heading} needs more than predicted labels, so the runs are "
            f"compared by {metric.heading}.",
            "note",
        )
    ordered = sorted(request.readable, key=lambda scored: scored.id != baseline.value)
    scorable, problems = cautions.try_each(
        list(map(decision_config.applied, ordered)), lambda x: align((x,)).outcomes(x, metric)
    )
    yield from (replace(problem, severity="warning") for problem in problems)
    runs = tuple(scorable)
    refusals = standings(runs, metric, runs[0]).refusals
    yield from (replace(refusals[x.id], file=x.name) for x in runs if x.id in refusals)
    paired = tuple(scored for scored in runs if scored.id not in refusals)
    if len(paired) < 2 or paired[0].id != baseline.value:
        raise InputError(
            note(
                "nothing-to-compare",
                "No run is left to compare with the baseline",
                "Pick other runs.",
            )
        )
    table = against_first(paired, metric)
    tied, why = (
        (set(), "")
        if decision_config.threshold_config
        else tied_by_selection(request, paired, table)
    )
    heading = sentences(cautions.heading_for(paired, metric), _QUALIFIERS[request.stage.value])
    headline = comparison_headline(table, metric, heading, tied)
    reason = why or after_correction(table["difference_low"], table["difference_high"], table["p"])
    mismatch = "The runs were not evaluated alike." if differences(paired) else ""
    yield Text(sentences(mismatch, headline, reason or _changes(request, paired)), "answer")
    yield from methods.pairing_warnings(standings(paired, metric, paired[0]).unlike)
    yield from _about_predictions(request, paired, metric)
    meaning = (
        f"{metric.heading} is computed from these predictions. {threshold_text.prediction(request)}"
    )
    meaning = (
        meaning if decision_config.threshold_config else cautions.explain_metrics(ordered, metric)
    )
    shown = _Tabs(request, paired, metric)
    side = SideBySide(request, paired, metric, lambda: _comparison_sheet(shown.estimates()[0]))
    tabs = {
        "side": Tab("Side by side", side.blocks, is_reported=True),
        "metrics": Tab("Metrics", shown.metrics, is_reported=True),
    }
    if "curves" in task.tabs:
        tabs["curves"] = Tab("By number of hits", shown.curves)
    if task.has_classes:
        tabs["labels"] = Tab(plural(task.label).title(), shown.labels)
        tabs["confusion"] = Tab("Confusion", shown.confusion)
        tabs["queries"] = Tab(plural(request.sample_noun).title(), shown.samples)
    tabs["slices"] = Tab("Subgroups", shown.slices)
    yield Tabs.of(request.choices, tabs)
    notes = methods.bootstrap_notes(paired, metric)
    yield Text(sentences(f"The baseline is {paired[0].name}.", meaning, *notes), "detail")
    yield from cautions.provenance(request)


def _changes(request: Request, paired: ScoredRuns) -> str:
    has_labels = request.task.has_classes and all(scored.run.lists_samples for scored in paired)
    if len(paired) > 2 or not has_labels:
        return ""
    row = side_by_side.changes(paired, request.k, paired[0]).iloc[0]
    fixed, rule = count(row["fixed"], request.sample_noun), threshold_text.rule_name(request)
    return f"By {rule}, it fixes {fixed} and breaks {row['broke']:,}."


def _about_predictions(request: Request, paired: ScoredRuns, metric: Metric) -> Iterator[Block]:
    if (threshold_config := request.decision_config.threshold_config) is None:
        yield from cautions.list_lengths(paired, metric)
        has_chosen = any(map(request.choices.text, THRESHOLD_PARAMETERS))
        if has_chosen or request.first.run.thresholds.given:
            yield note(
                "thresholds-unused",
                "The thresholds are not applied here",
                "Set Predict by to Thresholds.",
            )
    elif threshold_config != ACCEPT_ALL:
        chosen = thresholds_of(request.first, request.k, threshold_config)
        yield from request.decision_config.problems(request.readable)
        if (shared := len(align(paired).truth)) < len(chosen.split.rows) and not differences(
            paired
        ):
            yield caution(f"The runs' holdouts differ, so only {shared:,} rows are scored in all.")
        yield caution(
            f"{threshold_text.description(chosen)} Each run's are fitted by this rule. A rejected "
            f"{request.sample_noun} counts as an error, and CIs treat the thresholds as fixed.",
            "note",
        )


@dataclass(frozen=True, slots=True)
class _Tabs:
    """The first of the ``paired`` runs is the baseline."""

    request: Request
    paired: ScoredRuns
    metric: Metric

    def estimates(self) -> tuple[dict[Metric, pd.DataFrame], list[Problem]]:
        """Test the runs on every usual metric, and say why any metric cannot be used."""
        tables, problems = {}, dict[str, Problem]()
        for metric in compared_metrics(self.request, self.metric):
            try:
                tables[metric] = against_first(self.paired, metric)
            except InputError as error:
                problems.setdefault(error.problem.remedy, error.problem)
        return tables, list(problems.values())

    def metrics(self) -> Iterator[Block]:
        paired, noun = self.paired, self.request.sample_noun
        settings = side_by_side.differing_settings(paired)
        if len(settings.columns):
            settings = settings.map(self.request.run_set.display_name)
            settings.insert(0, ":name", [scored.name for scored in paired])
            yield Table(Sheet("settings", settings, {":name": "Run"}))
        else:
            yield Text("These runs have the same settings, but for their names.")
        tables, problems = self.estimates()
        yield Table(_comparison_sheet(tables), rows=100)
        yield from (note(each.code, each.cause, each.remedy) for each in problems)
        for metric in list(tables)[1:]:
            if metric.lenient:
                yield from cautions.list_lengths(paired, metric)
            if any(scored.result(metric).remark for scored in paired):
                yield Text(cautions.explain_metrics(paired, metric))
        units = methods.resampled_units(align(paired), noun)
        method = (
            f"A difference is on the {plural(noun)} that a run shares with the baseline. "
            f"The 95% CI and the two-sided p-value are from one paired bootstrap of {units}, and "
            f"p is Holm-corrected over {count(len(paired) - 1, 'comparison')} for each metric."
        )
        is_selection = len(paired) < len(self.request.scored_runs)
        yield Text(
            sentences(method, is_selection and "It does not allow for the selection of runs.")
        )

    def curves(self) -> Iterator[Block]:
        metric = self.request.metric
        yield from self._before_thresholds()
        yield curves_chart(self.request, side_by_side.shared_curves(self._as_saved(), metric))

    def slices(self) -> Iterator[Block]:
        yield from self._before_thresholds()
        yield from by_column(self.request, self._as_saved())

    def _as_saved(self) -> ScoredRuns:
        by_id = {scored.id: scored for scored in self.request.readable}
        return tuple(by_id[scored.id] for scored in self.paired)

    def _before_thresholds(self) -> Iterator[Problem]:
        if self.request.decision_config.threshold_config:
            yield note(
                "thresholds-unused",
                "The results below are for the runs as saved, before any thresholds",
            )

    def labels(self) -> Iterator[Block]:
        noun, unit = self.request.task.label, align(self.paired).unit
        table = side_by_side.label_differences(self.paired, self.metric, self.paired[0])
        if table.empty:
            yield caution(f"This metric has no value for single {plural(noun)}.", "note")
            return
        units = dict(zip(table["label"], table["units"], strict=True))
        order = side_by_side.most_changed(table, _MOST_LABELS)
        ticks = {label: f"{label} ({count(units[label], unit)})" for label in order}
        title, points = f"Difference in {self.metric.label_heading}", table["difference"]
        drawn = grouped_intervals(
            table.assign(value=points), "label", ticks, title, self.request.colors, zero=True
        )
        yield Chart("label_differences", drawn)
        yield Text(f"The 95% CIs are not corrected for the number of {plural(noun)}.")
        titles = {"label": noun.title(), "count": "n", "units": plural(unit).title()}
        titles |= {
            "baseline": "Baseline",
            "value": "This run",
            "difference": "Difference",
            **BOUNDS,
        }
        intervals = {"difference": ("low", "high")}
        yield Table(Sheet.of_runs("label_differences", table, titles, intervals=intervals))

    def confusion(self) -> Iterator[Block]:
        request, (baseline, *others) = self.request, self.paired
        yield request.scale
        yield Text(f"{threshold_text.prediction(request)} {SCALE_MEANINGS[request.scale.value]}")
        scale = request.scale.value
        cells = side_by_side.shared_confusions(
            self.paired, request.decision_config, scale, _MOST_LABELS
        )
        for scored in others:
            difference = side_by_side.confusion_difference(cells[scored], cells[baseline])
            figures = (
                (baseline.name, confusion_heatmap(cells[baseline])),
                (scored.name, confusion_heatmap(cells[scored])),
                ("Difference from the baseline", difference_heatmap(difference)),
            )
            yield Columns(
                [
                    [Text(title, "lead"), Chart(f"confusion_{scored.id}_{number}", compact(figure))]
                    for number, (title, figure) in enumerate(figures)
                ]
            )

    def samples(self) -> Iterator[Block]:
        noun, ids = self.request.sample_noun, [scored.id for scored in self.paired]
        meaning = threshold_text.prediction(self.request)
        yield Text(f"Right and wrong refer to the predicted label. {meaning}")
        table = side_by_side.changes(self.paired, self.metric.k, self.paired[0])

        def link(title: str, row: pd.Series, outcome: str, first: str) -> Link:
            changes = {"run": [first, *ids], "baseline": ids[0], "outcome": outcome}
            unfiltered = dict.fromkeys(("label", "predicted", "query"))
            return Link("queries", changes | unfiltered, f"{title} {count(row[outcome], noun)}")

        for _, row in table.iterrows():
            yield Text(row["name"], "lead")
            yield Row([link(each.title(), row, each, row["run"]) for each in ("fixed", "broke")])
        yield link(f"All {len(ids)} selected runs fail", table.iloc[0], "all-fail", ids[0])


def _comparison_sheet(tables: dict[Metric, pd.DataFrame]) -> Sheet:
    """The baseline's rows have no difference."""
    table = pd.concat(
        each.assign(metric=metric.full_heading, sign=metric.sign) for metric, each in tables.items()
    )
    table.loc[0, DIFFERENCES] = float("nan")
    table = table.reset_index(drop=True)
    return Sheet.of(
        "comparison",
        table,
        {"metric": "Metric", "name": "Run", "value": "Value", **BOUNDS, **DIFFERENCE_TITLES},
        best={"value": table["sign"].to_numpy()},
        intervals={"value": ("low", "high"), **DIFFERENCE_INTERVAL},
        group="metric",
        p_values=["p"],
    )
