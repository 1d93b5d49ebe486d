"""The output of the ``runs`` command: a list of the runs of every task."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from pathforge_core.comparison.ranking import leaderboard
from pathforge_core.comparison.summary.operating_points import scored_by
from pathforge_core.model.metric import Metric
from pathforge_core.sources.trained.run import TrainedRun
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Records, Table, Text, caution, view
from pathforge_core.views.shared.cautions import one_per_kind
from pathforge_core.views.shared.methods import NO_INTERVALS
from pathforge_core.views.shared.operating_point_links import saved_point_descriptions
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun

_KEYS = (
    *("run", "path", "name", "task", "status", "settings", "objective", "value"),
    *("higher_is_better", "rank", "saved", "experiment", "group", "error"),
)
_TITLES = {"experiment": "Experiment", "group": "Group", "rank": "Rank", "name": "Run"}
_TITLES |= {"objective": "Objective", "value": "Value", "status": "Status", "run": "Id"}


@view
def listing(run_sets: Sequence[RunSet]) -> Iterator[Block]:
    """Rank each experiment by its objective, and other runs by their task's usual metric."""
    experiments = [
        experiment for run_set in run_sets for experiment in run_set.experiments().values()
    ]
    ranked = [(each, scored_by(each, each.usual_metric)) for each in experiments]
    records = pd.DataFrame(
        [row for each, runs in ranked for row in _rows(runs, each.usual_metric)], columns=_KEYS
    )
    records = records.astype({"rank": "Int64", "value": float})
    scored_runs = [scored for experiment in experiments for scored in experiment.scored_runs()]
    problems = [
        (scored, p)
        for scored in scored_runs
        for p in scored.summary.problems
        if p.severity != "note"
    ]
    yield from one_per_kind(problems, len(scored_runs))
    yield Text(NO_INTERVALS if any(not run_set.task.has_samples for run_set in run_sets) else "")
    for each, runs in ranked:
        descriptions = saved_point_descriptions(each.catalog.options, runs)
        yield from (caution(sentence, "note") for sentence in descriptions)
    yield Records(records)
    titles = {"task": "Task"} | _TITLES
    alike = [key for key in ("task", "experiment", "group") if records[key].nunique() < 2]
    yield Table(Sheet.of("runs", records.drop(columns=alike), titles, clerical=["run"]))


def _rows(runs: Sequence[ScoredRun], metric: Metric) -> Iterator[dict[str, Any]]:
    scored_runs = {scored.id: scored for scored in runs}
    board = leaderboard(list(scored_runs.values()), metric)
    for row in board[["run", "name", "group", "rank", "value", "status"]].to_dict("records"):
        run = scored_runs[row["run"]].run
        yield {str(key): value for key, value in row.items()} | {
            "path": run.path,
            "task": run.task.name,
            "settings": dict(run.settings),
            "objective": run.part_of.objective if isinstance(run, TrainedRun) else metric.key,
            "higher_is_better": not metric.lower_is_better,
            "saved": dict(run.saved_values()),
            "experiment": run.experiment or None,
            "group": row["group"] or None,
            "error": _error(scored_runs[row["run"]]),
        }


def _error(scored: ScoredRun) -> str | None:
    errors = (problem for problem in scored.summary.problems if problem.severity == "error")
    return next((problem.detail or problem.finding for problem in errors), None)
