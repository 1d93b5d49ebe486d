"""Which trained model has the best objective, and how far is the experiment?"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import pandas as pd

from pathforge_core.comparison.ranking import leaderboard
from pathforge_core.comparison.training import by_trial, trained
from pathforge_core.figures.scale import Scale
from pathforge_core.figures.training import trial_history
from pathforge_core.model.problem import Problem
from pathforge_core.model.run_summary import Status
from pathforge_core.model.text import count
from pathforge_core.sources.trained.experiment import MEMBERS, Experiment
from pathforge_core.views.blocks.grid import Cell, Grid, Line, Mark
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Tab,
    Tabs,
    Text,
    caution,
    sentences,
    view,
)
from pathforge_core.views.runs import setting_effects
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.methods import NO_INTERVALS
from pathforge_core.views.shared.ranking_table import legend, ranking_table
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.training import training_curves
from pathforge_core.workspace.scored_run import ScoredRun

#: How a plan's progress counts each status.
_PROGRESS: dict[Status, str] = {"saved": "done", "running": "running", "waiting": "waiting"}
_BEST_SHOWN = 3


@view
def ranking(request: Request) -> Iterator[Block]:
    scored_runs, metric = request.filtered_runs, request.metric
    everyone = [run for _, run in trained(request.scored_runs)]
    experiment, board = everyone[0].part_of, leaderboard(scored_runs, metric, request.others)
    statuses = Counter(run.attempt.status for run in everyone)
    shown = Counter(run.attempt.status for _, run in trained(scored_runs))
    yield Text(sentences(_headline(request, board), _tally(experiment, shown)), "answer")
    yield from _cautions(request)
    if experiment.form == "plan":
        yield _progress({"Models": statuses, "Feature jobs": dict(experiment.feature_jobs)})
    elif experiment.form == "study" and request.groups:
        trials = by_trial(scored_runs, metric)
        yield Chart("trials", trial_history(trials, metric.title), Sheet("trials", trials))
    errors = {scored.id: run.attempt.error for scored, run in trained(scored_runs)}
    board = board.assign(error=board["run"].map(errors)) if any(errors.values()) else board
    yield ranking_table(request, board, request.others)
    yield Text("Tick runs to see their curves, and to see them on the other pages.", "hint")
    meanings = cautions.explain_metrics(scored_runs, metric, *request.others)
    yield Text(
        sentences(meanings, NO_INTERVALS, legend(board[board["status"] != "saved"])), "detail"
    )
    tabs = {"training": Tab("Training curves", partial(_curves, request), True)}
    if request.groups:
        effects = (
            setting_effects.study_parameters
            if experiment.form == "study"
            else setting_effects.effects
        )
        tabs["effects"] = Tab("Which setting matters", partial(effects, request), True)
        tabs["grid"] = Tab("Setting by setting", partial(setting_effects.grid, request))
    yield Tabs.of(request.choices, tabs)


def _headline(request: Request, board: pd.DataFrame) -> str:
    metric = request.metric
    if not request.groups:
        return f"No run here has a value of {metric.title}."
    best, shared = request.groups[0][0], int((board["value"] == board["value"][0]).sum()) - 1
    if len(request.groups[0]) == 1:
        return f"{best.name} has {metric.title} of {best.value(metric):.3f}."
    end = "lowest" if metric.lower_is_better else "highest"
    equal = f", as {'does' if shared == 1 else 'do'} {count(shared, 'other')}" if shared else ""
    return f"{best.name} has the {end} {metric.title}, {best.value(metric):.3f}{equal}."


def _tally(experiment: Experiment, statuses: Counter[Status]) -> str:
    if not statuses or (statuses.keys() == {"saved"} and experiment.form != "plan"):
        return ""
    words = {"saved": "done", "no result": "without a result"}
    clauses = (f"{size:,} {words.get(status, status)}" for status, size in statuses.most_common())
    return f"Of {count(statuses.total(), MEMBERS[experiment.form])}: {', '.join(clauses)}."


def _cautions(request: Request) -> Iterator[Problem]:
    """Yield the problems of finished and damaged runs. Failures are listed in the table."""
    scored_runs = [
        scored
        for scored in request.filtered_runs
        if scored.summary.status in ("saved", "unreadable")
    ]
    problems = [(scored, problem) for scored in scored_runs for problem in scored.summary.problems]
    yield from cautions.one_per_kind(problems, len(scored_runs))
    if (objective := request.run_set.usual_metric) != request.metric:
        cause = (
            f"The objective was {objective.title}, so these values are from the epochs it selected."
        )
        yield caution(cause, "note")


def _progress(rows: Mapping[str, Mapping[Status, int]]) -> Grid:
    states, lines = ("done", "failed", "running", "waiting"), []
    for name, statuses in rows.items():
        sizes = Counter[str]()
        for status, size in statuses.items():
            sizes[_PROGRESS.get(status, "failed")] += size
        if total := sizes.total():
            bar = Mark.on(Scale(0, total), sizes["done"], style="bar")
            cells = (Cell(f"{sizes[state]:,}", style="number") for state in states)
            lines.append(Line([Cell(name), *cells, Cell(style="plot wide", mark=bar)]))
    head = [Cell("Progress"), *(Cell(state.title(), style="number") for state in states)]
    return Grid("progress", [*head, Cell("Share done", style="plot wide")], lines)


def _curves(request: Request) -> Iterator[Block]:
    ticked = request.ticked_runs
    best: Sequence[ScoredRun] = request.groups[0] if request.groups else request.filtered_runs
    yield from training_curves(request, ticked or best[:_BEST_SHOWN])
    yield Text(
        "The ticked runs." if ticked else "The best runs; tick others to see theirs.", "hint"
    )
