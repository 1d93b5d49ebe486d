"""How sure must a prediction be, class by class?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from pathforge_core.confidence.threshold_config import ThresholdConfig
from pathforge_core.confidence.thresholds import Thresholds, coverage, thresholds_of
from pathforge_core.figures.acceptance import (
    confidence_histogram,
    count_bars,
    coverage_curves,
    threshold_bars,
    threshold_curves,
)
from pathforge_core.model.text import plural
from pathforge_core.views.blocks.choices import Changes
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Row,
    Slot,
    Tab,
    Table,
    Tabs,
    Text,
    sentences,
    view,
)
from pathforge_core.views.shared import cautions, readings, threshold_text
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun, stacked

_MOST_BARS = 60
_MOST_COUNTS = 30
_TOTALS = {
    "stage": "Thresholds",
    "kept": "Share kept",
    "precision": "Right among the kept",
    "accuracy": "Accuracy",
    "macro_precision": "Macro precision",
    "macro_f1": "Macro F1",
}
_CLASSES = {
    "label": "Class",
    "threshold": "Threshold",
    "support": "Support",
    "kept": "Kept",
    "precision_before": "Precision before",
    "precision": "Precision",
    "precision_cross_validated": "Precision, CV",
    "recall": "Recall",
    "f1_before": "F1 before",
    "f1": "F1",
    "f1_cross_validated": "F1, CV",
    "remark": "Remark",
}
_TOTAL_HEADINGS = {"kept": "Coverage", "precision": "Accuracy among accepted"}
_CLASS_HEADINGS = {"kept": "Accepted", "recall": "Recall (sensitivity)"}
_MAJORITY_HEADINGS = {"precision_before": "Precision by majority", "f1_before": "F1 by majority"}
_INSTEAD_OF_MAJORITY = (
    "Thresholds replace the need for a majority: they accept the most frequent label of the hits "
    "if its share is high enough."
)


@view
def thresholds(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    yield from cautions.about_comparability(scored_runs := request.readable)
    yield Slot("plan", (request,))
    chosen = _chosen(request, request.first)
    name = request.first.name if len(scored_runs) > 1 else ""
    headline, _, *problems = threshold_text.acceptance(chosen, name).blocks
    yield from (headline, *problems)
    yield Text(_INSTEAD_OF_MAJORITY if chosen.majority and not chosen.decider.lab else "")
    # What was set behind Options must stay in sight.
    is_usual = chosen.threshold_config == ThresholdConfig() and chosen.decider.rule == "top"
    how = Text(threshold_text.description(chosen), "detail" if is_usual else "caption")
    if chosen.sweep is None:
        yield _override(request, chosen, list(chosen.labels))[1]
        yield from _spread_and_counts(chosen)
        yield how
        yield from cautions.provenance(request)
        return
    by_run, refusals = cautions.try_each(scored_runs, partial(_chosen, request))
    yield from refusals
    by_run = {scored: each for scored, each in by_run.items() if each.sweep}
    classes = chosen.table().sort_values("f1_before", kind="stable", ignore_index=True)
    shown = _Curves(request, chosen, by_run, classes)
    label, controls = _override(request, chosen, list(classes["label"]))
    tabs = {
        "one": Tab("One class", lambda: shown.one(label)),
        "all": Tab("All classes", shown.all, is_reported=True),
        "coverage": Tab("Coverage and accuracy", shown.coverage),
    }
    switched = Tabs.of(request.choices, tabs)
    yield switched._replace(beside=controls.blocks if switched.switch.value == "one" else ())
    yield how
    yield Text(
        "Overrides and the export are for the first run." if len(scored_runs) > 1 else "", "hint"
    )
    vote = request.vote.options[request.vote.value].lower()
    totals = stacked({scored: each.totals() for scored, each in by_run.items()})
    totals["stage"] = totals["stage"].map(
        threshold_text.STAGE_TITLES | ({"before": f"None: {vote}"} if request.k else {})
    )
    yield Table(Sheet.of_runs("threshold_totals", totals, _TOTALS, headings=_TOTAL_HEADINGS))
    yield Text(
        f"Coverage is the share of {plural(request.sample_noun)} that are accepted. Accuracy, "
        "recall and F1 count a rejected one as an error. The classes are listed below, weakest "
        "first; CV means cross-validated.",
        "detail",
    )

    headings = _CLASS_HEADINGS | (_MAJORITY_HEADINGS if chosen.majority else {})

    def clicked(row: int) -> Changes:
        return {"label": classes["label"][row], "predicted": None, "view": None}

    yield Table(
        Sheet.of("thresholds", classes, _CLASSES, headings=headings),
        on_click=clicked,
    )
    yield from cautions.provenance(request)


def _chosen(request: Request, scored: ScoredRun) -> Thresholds:
    """Return a run's thresholds, beside the predictions that the other pages show without them."""
    chosen = thresholds_of(scored, request.k, request.threshold_config)
    return chosen if request.vote.value == "plurality" else chosen.against_majority()


@view
def unlabelled(request: Request) -> Iterator[Block]:
    """Stand in for the ranking if no run has true labels."""
    chosen = thresholds_of(request.first, request.k, request.threshold_config)
    headline = f"There are no true labels, so nothing is scored. {threshold_text.headline(chosen)}"
    yield Text(headline, "answer")
    yield from chosen.problems
    yield from _spread_and_counts(chosen)
    source = readings.score_source(request.first, request.k)
    yield Text(sentences(source, threshold_text.RULE_MEANINGS[chosen.threshold_config.rule]))
    yield Text("You can change them on the Thresholds page.", "hint")


@dataclass(frozen=True, slots=True, eq=False)
class _Curves:
    request: Request
    chosen: Thresholds
    by_run: dict[ScoredRun, Thresholds]
    classes: pd.DataFrame

    def one(self, label: str) -> Iterator[Block]:
        curves = stacked({scored: each.curves(label) for scored, each in self.by_run.items()})
        yield Chart(
            "threshold_curves",
            threshold_curves(curves, self.request.colors),
            Sheet("threshold_curves", curves),
        )
        size, is_joint = self.chosen.fitted_support(label), self.chosen.decider.lab
        basis = f"The curves use the rows that were fitted on, {size:,} of them in this class."
        yield Text(
            sentences(basis, is_joint and "The other classes keep their thresholds."), "detail"
        )

    def all(self) -> Iterator[Block]:
        yield Chart("thresholds", threshold_bars(self.classes.head(_MOST_BARS)))

    def coverage(self) -> Iterator[Block]:
        yield Chart("coverage", coverage_curves(coverage(self.by_run), self.request.colors))
        yield Text("One threshold for all classes, from 0 to 0.99, on the scored rows.")


def _override(request: Request, chosen: Thresholds, labels: list[str]) -> tuple[str, Row]:
    label = request.choices.pick("Class", "label", labels, resets=("predicted",))
    return label.value, Row([label, Slot("override", (chosen, label.value))])


def _spread_and_counts(chosen: Thresholds) -> Iterator[Block]:
    counts = chosen.counts().sort_values("before", ascending=False, kind="stable")
    spread = Chart("confidence", confidence_histogram({"All samples": chosen.before.confidence}))
    yield Columns(
        [[spread], [Chart("class_counts", count_bars(counts.head(_MOST_COUNTS)))]], (2, 3)
    )
    titles = {"label": "Class", "threshold": "Threshold", "before": "Before", "after": "After"}
    yield Table(Sheet.of("class_counts", counts, titles))
