"""The list of pages, and the choice of a page's view."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pathforge_core.comparison.summary.members import splitting_columns
from pathforge_core.model.text import plural
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import Block, Link, Text, view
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
from pathforge_core.views.page import Page, ViewFunction
from pathforge_core.views.residuals.page import residuals
from pathforge_core.views.runs.page import runs
from pathforge_core.views.runs.trained import ranking
from pathforge_core.views.samples.page import samples
from pathforge_core.views.shared.modes import mode_of
from pathforge_core.views.shared.request import Request
from pathforge_core.views.slide.page import slide
from pathforge_core.views.survival.page import kaplan_meier
from pathforge_core.views.table.page import table
from pathforge_core.views.thresholds.cut_off import cut_off
from pathforge_core.views.thresholds.page import thresholds, unlabelled
from pathforge_core.views.thresholds.scores import score_cutoff
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun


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


def _recomputed(runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    """A run that is still being read is taken to have everything."""
    return [each for each in runs if each.summary.is_recomputed or not each.summary.is_final]


def _has_rows(runs: Sequence[ScoredRun]) -> bool:
    valued = (each for each in runs if each.summary.status not in ("unreadable", "unlabelled"))
    return len(list(valued)) > 1 or any(map(splitting_columns, _recomputed(runs)))


def _has_samples(runs: Iterable[ScoredRun]) -> bool:
    return any(each.run.lists_samples and each.summary.status != "unreadable" for each in runs)


def _has_scores(runs: Sequence[ScoredRun]) -> bool:
    unlabelled = (each for each in runs if each.summary.status == "unlabelled")
    return _has_samples((*_recomputed(runs), *unlabelled))


def _with_results(runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    """The runs that were recomputed, and those of a task whose runs never are."""
    return [*_recomputed(runs), *(each for each in runs if not each.task.has_samples)]


def _without_labels(request: Request) -> ViewFunction | None:
    if all(scored.summary.status == "unlabelled" for scored in request.scored_runs):
        return counts if is_a_season(request) else unlabelled
    return None


_PAGES = (
    Page(
        "runs",
        "Rank",
        "leaderboard",
        runs,
        ranking,
        alternative=_without_labels,
        follows_metric=True,
        is_about_all_runs=True,
        follows_operating_point=True,
        tabs_without_ids=(
            "ranking",
            "effects",
            "intervals",
            "grid",
            "curves",
            "definitions",
            "ties",
            "training",
        ),
    ),
    Page(
        "table",
        "Rank",
        "table_chart",
        table,
        table,
        applies=_has_rows,
        follows_metric=True,
        is_about_all_runs=True,
        tabs_without_ids=(
            "table",
            "heatmap",
            "ranks",
            "roc",
            "labels",
            "curves",
            "counts",
            "folds",
        ),
    ),
    Page(
        "compare",
        "Rank",
        "compare_arrows",
        compare,
        compare_trained,
        alternative=lambda request: compare_rows if asks_for_rows(request) else None,
        follows_metric=True,
        applies=lambda runs: len(set(_with_results(runs))) > 1,
        follows_operating_point=True,
        can_apply_thresholds=True,
        tabs_without_ids=("side", "metrics", "curves", "labels", "confusion", "queries"),
    ),
    Page(
        "labels",
        "Diagnose",
        "label",
        labels,
        title=lambda task: plural(task.label).title(),
        follows_metric=True,
        applies=lambda runs: bool(_recomputed(runs)) or any(each.summary.saved for each in runs),
        opens_on_all_folds=True,
        follows_operating_point=True,
        tabs_without_ids=("bars", "runs", "size", "roc", "gap", "table"),
    ),
    Page(
        "confusion",
        "Diagnose",
        "grid_on",
        confusion,
        trained_confusion,
        applies=lambda runs: any(each.run.has_predicted_labels for each in _with_results(runs)),
        opens_on_all_folds=True,
        follows_operating_point=True,
        can_apply_thresholds=True,
        is_in_paper=lambda scored: not scored.summary.positive_class,
    ),
    Page(
        "survival",
        "Diagnose",
        "stairs",
        kaplan_meier,
        title=lambda _: "Kaplan-Meier",
        applies=lambda runs: bool(_recomputed(runs)),
        opens_on_all_folds=True,
        is_in_paper=lambda _: True,
    ),
    Page(
        "residuals",
        "Diagnose",
        "scatter_plot",
        residuals,
        applies=lambda runs: bool(_recomputed(runs)),
        opens_on_all_folds=True,
        is_in_paper=lambda _: True,
    ),
    Page(
        "queries",
        "Diagnose",
        "photo_library",
        samples,
        title=lambda task: plural(task.sample).title(),
        applies=_has_samples,
        opens_on_all_folds=True,
        follows_operating_point=True,
        can_apply_thresholds=True,
        tabs_without_ids=("all",),
    ),
    Page(
        "slide",
        None,
        "image",
        slide,
        title=lambda task: "Slide" if task.has_k else task.sample.title(),
        opens_on_all_folds=True,
        follows_operating_point=True,
        can_apply_thresholds=True,
    ),
    Page(
        "thresholds",
        "Decide",
        "tune",
        thresholds,
        modes={"binary": cut_off, "scores": score_cutoff},
        applies=_has_scores,
        opens_on_all_folds=True,
        tabs_without_ids=("one", "all", "coverage"),
    ),
    Page(
        "calibration",
        "Decide",
        "thermostat",
        calibration,
        modes={"binary": risk},
        applies=lambda runs: _has_samples(_recomputed(runs)),
        opens_on_all_folds=True,
        is_in_paper=lambda scored: bool(scored.summary.positive_class),
        tabs_without_ids=("reliability", "nll", "unknown"),
    ),
    Page("counts", "Decide", "water_drop", counts, is_about_folder=True, is_about_all_runs=True),
    Page(
        "details",
        "Inspect",
        "description",
        details,
        trained_details,
    ),
    Page("files", "Inspect", "folder_open", files, is_about_folder=True, is_about_all_runs=True),
    Page(
        "checks",
        "Inspect",
        "fact_check",
        checks_and_audits,
        is_about_folder=True,
        is_about_all_runs=True,
        tabs_without_ids=("problems", "leakage", "site"),
    ),
)
#: By path, in the order of the menu.
PAGES = {page.path: page for page in _PAGES}


def menu_of(run_set: RunSet) -> dict[str, list[Page]]:
    """Return the pages that have something to show, by the heading of their section."""
    menu: dict[str, list[Page]] = {}
    for page in _PAGES:
        is_listed = page.path in (*run_set.pages, "files")
        if page.section and is_listed and page.applies(run_set.scored_at_usual_k):
            menu.setdefault(page.section, []).append(page)
    return menu


def view_function(path: str, request: Request) -> ViewFunction:
    """Choose the view that a page has for these runs."""
    page, task = PAGES[path], request.task
    if alternative := page.alternative(request):
        return alternative
    if _rests_on_pending_runs(page, request):
        return _waiting
    if page.is_about_folder:
        return page.view
    if not task.has_samples:
        return page.without_samples or _needs_samples
    if path not in task.pages:
        return _of_another_task
    return page.modes.get(mode_of(path, request), page.view)


def _rests_on_pending_runs(page: Page, request: Request) -> bool:
    """Return whether runs that are still being read could change the selection or a cut-off."""
    if request.is_complete:
        return False
    if not page.is_about_all_runs and request.is_selection_pending:
        return True
    return request.has_operating_point or page.modes.get(mode_of(page.path, request)) is cut_off


def opened_on(path: str, request: Request, *, always: bool = False) -> Request:
    """Return the request as a page opens on it, with any combined folds and operating point.

    ``always`` combines them for any page about single runs, even without a filter.
    """
    if (page := PAGES[path]).opens_on_all_folds:
        # A copy, so that the choice between the views is not recorded for runs that are replaced.
        unrecorded = replace(request, choices=Choices(request.choices.given))
        always = always or not request.task.has_classes or mode_of(path, unrecorded) == "binary"
        request = request.on_all_folds(always=always)
    # Class thresholds take the place of a cut-off, and the table's rows bring their own.
    has_thresholds = request.choices.text("thresholds") == "after" and page.can_apply_thresholds
    follows = page.follows_operating_point and not has_thresholds
    if follows and not page.alternative(request):
        return replace(request, follows_operating_point=True)
    return request
