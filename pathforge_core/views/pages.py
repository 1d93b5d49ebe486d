"""The view of each page, for tasks that have per-sample predictions and for those that do not."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from pathforge_core.model.text import plural
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import Block, Link, Text, View, view
from pathforge_core.views.calibration.page import calibration
from pathforge_core.views.calibration.risk import risk
from pathforge_core.views.checks.page import checks_and_audits
from pathforge_core.views.classes.page import labels
from pathforge_core.views.compare.page import compare
from pathforge_core.views.compare.table_rows import asks_for_rows, compare_rows
from pathforge_core.views.compare.trained import compare_trained
from pathforge_core.views.confusion.page import confusion, trained_confusion
from pathforge_core.views.counts.page import counts, is_a_season
from pathforge_core.views.details.page import details, trained_details
from pathforge_core.views.files.page import files
from pathforge_core.views.residuals.page import residuals
from pathforge_core.views.runs.page import runs
from pathforge_core.views.runs.trained import ranking
from pathforge_core.views.samples.page import samples
from pathforge_core.views.samples.values import value_samples
from pathforge_core.views.shared.binary_mode import is_binary
from pathforge_core.views.shared.request import Request
from pathforge_core.views.survival.page import kaplan_meier
from pathforge_core.views.table.page import table
from pathforge_core.views.thresholds.cut_off import cut_off
from pathforge_core.views.thresholds.page import thresholds, unlabelled

Question = Callable[[Request], View]


@view
def _needs_samples(request: Request) -> Iterator[Block]:
    headline = (
        f"This page needs each sample's prediction, which {plural(request.task.run)} do not save."
    )
    yield Text(headline, "answer")
    yield Link("runs", {}, "See their ranking")


@view
def _of_another_task(request: Request) -> Iterator[Block]:
    yield Text(f"This page is not for {plural(request.task.run)}.", "answer")
    yield Link("runs", {}, "See their ranking")


@view
def _waiting(request: Request) -> Iterator[Block]:
    yield Text("This page will appear when all runs have been read.", "answer")


_WITH_SAMPLES: dict[str, Question] = {
    "runs": runs,
    "counts": counts,
    "table": table,
    "compare": compare,
    "labels": labels,
    "confusion": confusion,
    "thresholds": thresholds,
    "calibration": calibration,
    "queries": samples,
    "survival": kaplan_meier,
    "residuals": residuals,
    "details": details,
    "checks": checks_and_audits,
}
_BINARY: dict[str, Question] = {"thresholds": cut_off, "calibration": risk}
#: The pages that open on all the folds of a table's cell.
_OF_ALL_FOLDS = (
    *("labels", "confusion", "survival", "residuals", "queries", "thresholds", "calibration"),
)
#: The pages that can apply class thresholds, and all those that follow an operating point.
_AFTER_THRESHOLDS = ("compare", "confusion", "queries")
_OF_PREDICTED_LABELS = ("runs", "labels", *_AFTER_THRESHOLDS)
#: The pages that show no selection of runs, and say by themselves what is still to come.
_OF_ALL_RUNS = ("runs", "table", "counts", "checks")
_WITHOUT_SAMPLES: dict[str, Question] = {
    "runs": ranking,
    "counts": counts,
    "table": table,
    "compare": compare_trained,
    "confusion": trained_confusion,
    "details": trained_details,
    "checks": checks_and_audits,
}


def question(page: str, request: Request) -> Question:
    if page == "files":  # It is about the folder, whatever the task.
        return files
    if page == "compare" and asks_for_rows(request):
        return compare_rows
    if _rests_on_pending_runs(page, request):
        return _waiting
    if page == "runs" and all(
        scored.summary.status == "unlabelled" for scored in request.scored_runs
    ):
        return counts if is_a_season(request) else unlabelled
    if not request.task.has_samples:
        return _WITHOUT_SAMPLES.get(page, _needs_samples)
    if page not in (*request.task.pages, "counts"):
        return _of_another_task
    if page == "queries" and not request.task.has_classes:
        return value_samples
    return (_BINARY if is_binary(page, request) else _WITH_SAMPLES)[page]


def _rests_on_pending_runs(page: str, request: Request) -> bool:
    """Return whether runs that are still being read could change the selection or a cut-off."""
    if request.is_complete:
        return False
    if page not in _OF_ALL_RUNS and request.is_selection_pending:
        return True
    return request.has_operating_point or (page == "thresholds" and is_binary(page, request))


def opened_on(page: str, request: Request, *, always: bool = False) -> Request:
    """Return the request as a page opens on it, with any combined folds and operating point.

    ``always`` combines them for any page about single runs, even without a filter.
    """
    if page in _OF_ALL_FOLDS:
        # A copy, so that the choice between the views is not recorded for runs that are replaced.
        unrecorded = replace(request, choices=Choices(request.choices.given))
        always = always or not request.task.has_classes or is_binary(page, unrecorded)
        request = request.on_all_folds(always=always)
    # Class thresholds take the place of a cut-off, and the table's rows bring their own.
    has_thresholds = request.choices.text("thresholds") == "after" and page in _AFTER_THRESHOLDS
    follows = page in _OF_PREDICTED_LABELS and not has_thresholds
    if follows and not (page == "compare" and asks_for_rows(request)):
        return replace(request, follows_operating_point=True)
    return request
