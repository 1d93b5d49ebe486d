"""A closer look at trained models: some side by side, or one with all that it saved."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pathforge_core.comparison.groups import ranked
from pathforge_core.comparison.training import trained
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.text import count
from pathforge_core.tasks.trained.experiment import MEMBERS
from pathforge_core.tasks.trained.matrix import sample_count
from pathforge_core.tasks.trained.run import NO_ARTIFACTS, TrainedRun
from pathforge_core.views.blocks.grid import Cell, Grid, Line
from pathforge_core.views.blocks.sheet import DASH, Sheet
from pathforge_core.views.blocks.view import Block, Link, Table, Text, caution, sentences, view
from pathforge_core.views.confusion import page as confusion
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared import run_files as files
from pathforge_core.views.shared.ranking_table import STATUSES, brief
from pathforge_core.views.shared.request import Request
from pathforge_core.views.trained import curves
from pathforge_core.views.trained.ranking import NO_INTERVALS
from pathforge_core.workspace.naming import varying_settings
from pathforge_core.workspace.scored_run import ScoredRun


@view
def side_by_side(request: Request) -> Iterator[Block]:
    if len(request.selected) < 2:
        raise InputError(note("A comparison needs two runs", "Pick another above."))
    metric, base = request.metric, request.baseline.value
    scored_runs = sorted(request.selected, key=lambda scored: scored.id != base)
    valued = [scored for scored in ranked(scored_runs, metric) if pd.notna(scored.value(metric))]
    if len(valued) < 2:
        yield Text(f"Fewer than two of these runs have a value of {metric.title}.", "answer")
    else:
        first, second = (f"{scored.value(metric):.3f}" for scored in valued[:2])
        end = "lowest" if metric.lower_is_better else "highest"
        said = f"{valued[0].name} has the {end} {metric.title}, {first}"
        yield Text(f"{said}; {valued[1].name} has {second}.", "answer")
    yield from cautions.about_selection(request)
    yield _columns(request, scored_runs)
    yield Text(sentences(metric.explanation, NO_INTERVALS))
    yield from curves.training(request, scored_runs)


@view
def details(request: Request) -> Iterator[Block]:
    ((scored, run),) = trained(request.selected[:1])
    yield Text(_standing(request, scored, run), "answer")
    yield from scored.summary.problems
    if run.artifacts:
        yield from _not_the_winner(request, scored, run)
        yield from view(curves.validation)(run.artifacts).blocks
    if run.log_file:
        yield from curves.training(request, [scored])
    if not run.artifacts:
        yield from _to_artifacts(request, "details")
    if run.saved:
        saved = pd.Series(run.saved, name="saved", dtype=float).rename_axis("metric")
        yield Table(Sheet("saved_metrics", saved.reset_index()))
    yield Text("Files and settings", "heading")
    yield Text(f"Id {scored.id}, at {run.path}")
    yield from files.files_and_settings(run, run.settings)


@view
def matrix(request: Request) -> Iterator[Block]:
    ((scored, run),) = trained([request.first])
    if run.part_of.kind != "classification":
        yield Text(f"A {run.part_of.kind} model has no classes to confuse.", "answer")
        yield Link("details", {}, "See its curves")
    elif run.artifacts:
        yield from _not_the_winner(request, scored, run)
        yield from scored.run.load().problems
        yield from confusion.confusion(request, sample_count(run.artifacts)).blocks
    else:
        yield Text(f"No confusion matrix was kept for {scored.name}.", "answer")
        yield from _to_artifacts(request, "confusion")


def _standing(request: Request, scored: ScoredRun, run: TrainedRun) -> str:
    if scored.summary.status != "saved":
        return f"Status {scored.summary.status}: {STATUSES[scored.summary.status]}."
    metric = run.objective()
    epoch = "" if run.kept_epoch is None else f" at epoch {run.kept_epoch}"
    place, total = _place(request, scored, run)
    figure = f"{metric.title} of {scored.value(metric):.3f}{epoch}"
    return f"{scored.name} has {figure}: number {place:,} of {total:,}."


def _place(request: Request, scored: ScoredRun, run: TrainedRun) -> tuple[int, int]:
    metric = run.objective()
    values = pd.Series([metric.sign * each.value(metric) for each in request.scored_runs]).dropna()
    return 1 + int((values > metric.sign * scored.value(metric)).sum()), len(values)


def _not_the_winner(request: Request, scored: ScoredRun, run: TrainedRun) -> Iterator[Block]:
    place, total = _place(request, scored, run)
    if place > 1 and run.part_of.form != "study":
        yield caution(
            f"This is not the winner, but number {place:,} of {count(total, 'run')}: PathForge "
            f"keeps the matrix and curves of the last {MEMBERS[run.part_of.form]} that succeeded."
        )


def _to_artifacts(request: Request, page: str) -> Iterator[Block]:
    yield Text(str(NO_ARTIFACTS))
    order = ranked(request.scored_runs, request.metric)
    if owner := next((scored for scored, run in trained(order) if run.artifacts), None):
        yield Text(f"{owner.name} has them.")
        yield Link(page, {"run": owner.id}, "Show that run")


def _columns(request: Request, scored_runs: Sequence[ScoredRun]) -> Grid:
    head = [
        Cell(scored.name, "(baseline)" * (at == 0), "name", color=request.colors.get(scored.id, ""))
        for at, scored in enumerate(scored_runs)
    ]
    called, runs = request.run_set.called, [run for _, run in trained(scored_runs)]
    rows = {
        name: [Cell(brief(called(run.settings.get(name, DASH)))) for run in runs]
        for name in varying_settings(runs)
    }
    rows["status"] = [Cell(scored.summary.status) for scored in scored_runs]
    rows["kept epoch"] = [Cell(DASH if r.kept_epoch is None else str(r.kept_epoch)) for r in runs]
    for metric in dict.fromkeys([request.metric, *request.run_set.metrics.values()]):
        values = pd.Series([scored.value(metric) for scored in scored_runs])
        gaps, top = values - values[0], (values * metric.sign).max()
        rows[metric.title] = [
            Cell(
                DASH if pd.isna(value) else f"{value:z.3f}",
                f"{gaps[at]:+z.3f}" if at and pd.notna(gaps[at]) else "",
                "best" * bool(value * metric.sign == top),
            )
            for at, value in enumerate(values)
        ]
    lines = [Line([Cell(name), *cells]) for name, cells in rows.items()]
    return Grid("side_by_side", [Cell(), *head], lines)
