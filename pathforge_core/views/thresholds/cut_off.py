"""How does a binary classifier do at one cut-off, in each cohort?"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pathforge_core.comparison.compare import Comparison, compare
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.ranking import NOT_SET, setting_values
from pathforge_core.comparison.roc import curve_points, mean_roc
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.comparison.summary.arrangement import ALL
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.figures.roc import roc_curves
from pathforge_core.model.settings import COHORTS
from pathforge_core.tasks.classification.metrics.auroc import AUROC
from pathforge_core.tasks.classification.metrics.two_by_two import (
    OPERATING_POINT_METRICS,
    SENSITIVITY,
    SPECIFICITY,
)
from pathforge_core.views.blocks.grid import Cell, Grid, Line
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet, with_interval
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Link,
    Row,
    Table,
    Text,
    sentences,
    view,
)
from pathforge_core.views.shared import cautions, readings
from pathforge_core.views.shared.operating_point_links import OperatingPointPicks
from pathforge_core.views.shared.request import Request
from pathforge_core.views.table.caption import cut_off_sentence
from pathforge_core.views.table.records import problems_of
from pathforge_core.views.table.two_by_two import counts_of, summed_note
from pathforge_core.workspace.scored_run import ScoredRun

_CURVE_TITLES = {"name": "Cohort", "fpr": "1 − specificity", "recall": "Sensitivity"}


@view
def cut_off(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    catalog, runs = request.run_set.catalog, _in_every_cohort(request)
    picks = OperatingPointPicks.of(request.choices, catalog, runs, is_required=True)
    yield Row(picks.shown)
    # A subgroup may leave a cohort empty, and the cut-off may still be fitted on that cohort.
    shown = (scored.run.settings for scored in runs if scored.lists_samples)
    where = tuple((name, own.get(name, NOT_SET)) for own in shown for name in setting_values(runs))
    metrics, options = (*OPERATING_POINT_METRICS, AUROC), picks.options()
    comparison = compare(runs, TableSpec(metrics, Axes(), options, where, catalog.aliases))
    counts = counts_of(comparison).to_dict("records")
    yield Text(_headline(comparison, counts, request.first), "answer")
    yield from problems_of(comparison)
    yield Columns([[_curves(comparison, counts)], [_two_by_two(counts)]])
    yield Table(_measures(comparison))
    optimistic = (
        comparison.fitted_on and "The figures on the samples that it was fitted on are optimistic."
    )
    yield Text(sentences(cut_off_sentence(comparison), optimistic, summed_note(comparison)))
    linked = {pick.parameter: pick.value for pick in picks.shown}
    pool = "folds" if request.has_combined_folds else None
    yield Link("table", {**linked, "pool": pool}, "See every model at this operating point")
    # The filter only chooses the model, which is shown in all cohorts.
    yield Text(sentences(*request.run_set.descriptions()))
    yield from readings.describe_columns(request.selected)


def _in_every_cohort(request: Request) -> ScoredRuns:
    """Return the first run, and those of the same model and classes on other samples."""

    def model_of(scored: ScoredRun) -> object:
        cohorts, classes = (*COHORTS, *scored.run.cohort_settings), scored.summary.positive_class
        settings = {key: value for key, value in scored.run.settings.items() if key not in cohorts}
        return settings, classes and {classes.name, classes.negative}

    first = request.first
    others = (scored for scored in request.scored_runs if scored.run.settings != first.run.settings)
    by_samples: dict[str, ScoredRun] = {}
    for scored in (first, *(each for each in others if model_of(each) == model_of(first))):
        # A subgroup may have no samples in the cohort that the cut-off is fitted on.
        if (whole := scored.within(())).lists_samples:
            by_samples.setdefault(whole.summary.comparability.samples, scored)
    return tuple(by_samples.values())


def _headline(comparison: Comparison, counts: list[dict[Any, Any]], first: ScoredRun) -> str:
    """Lead with a cohort that the cut-off was not fitted on: the first run's, if that is one."""
    own = {at for (_, at), cell in comparison.grid.cells.items() if cell[0].scored.id == first.id}
    cell = min(counts, key=lambda c: (c["column"] in comparison.fitted_on, c["column"] not in own))
    cells = comparison.of(SENSITIVITY, SPECIFICITY)
    values = " and ".join(
        f"{each['metric']} is {with_interval(each['mean'], each['low'], each['high'], 2)}"
        for each in cells[cells["column"] == cell["column"]].to_dict("records")
    )
    where = "" if cell["column"] == ALL else f" on {cell['column']}"
    return f"At a cut-off of {cell['cut_off']:.3g} for {cell['positive']}, {values}{where}."


def _curves(comparison: Comparison, counts: list[dict[Any, Any]]) -> Chart:
    curves = []
    for cell in comparison.of(AUROC).to_dict("records"):
        runs = tuple(
            each.scored for each in comparison.grid.valued((cell["row"], cell["column"]), AUROC)
        )
        points = curve_points(runs[0], counts[0]["positive"]) if len(runs) == 1 else mean_roc(runs)
        area = f"AUROC {with_interval(cell['mean'], cell['low'], cell['high'])}"
        name = area if cell["column"] == ALL else f"{cell['column']}: {area}"
        curves.append(points.assign(run=cell["column"], name=name))
    table = pd.concat(curves or [pd.DataFrame(columns=["run", *_CURVE_TITLES])])
    means = comparison.cells.pivot(index="column", columns="metric", values="mean")
    means = means.reindex(table["run"].unique(), columns=["sensitivity", "specificity"])
    marks = means.assign(run=means.index, fpr=1 - means["specificity"], recall=means["sensitivity"])
    caption = f"ROC curves for {counts[0]['positive']}. The points mark the cut-off."
    sheet = Sheet.of("cut_off", table, _CURVE_TITLES)
    return Chart(
        "cut_off", roc_curves(table, marks=marks.reset_index(drop=True)), sheet, caption=caption
    )


def _two_by_two(counts: list[dict[Any, Any]]) -> Grid:
    """Set the cohorts' tables one below the other, with the true classes as rows."""
    positive, negative = counts[0]["positive"], counts[0]["negative"]
    head = [
        Cell("True class"),
        *(Cell(f"Predicted {name}", style="number") for name in (positive, negative)),
    ]
    lines = []
    for cell in counts:
        if cell["column"] != ALL:
            lines.append(Line([Cell(cell["column"], span=len(head))], style="heading"))
        rows = {
            positive: ("true_positives", "false_negatives"),
            negative: ("false_positives", "true_negatives"),
        }
        lines += (
            Line([Cell(name), *(Cell(f"{cell[key]:,}", style="number") for key in keys)])
            for name, keys in rows.items()
        )
    return Grid("two_by_two", head, lines)


def _measures(comparison: Comparison) -> Sheet:
    cells = comparison.of(*OPERATING_POINT_METRICS).sort_values("column", kind="stable")
    cells = cells.assign(
        metric=cells["metric"].map({m.key: m.title for m in OPERATING_POINT_METRICS})
    )
    titles = {"column": "Cohort"} if comparison.grid.columns != [ALL] else {}
    titles |= {"metric": "Measure", "mean": "Value", **BOUNDS, "cut_off": "Cut-off"}
    return Sheet.of("operating_point", cells, titles, intervals={"mean": ("low", "high")})
