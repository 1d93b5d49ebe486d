"""The controls that several pages share, each offered only where it applies."""

from collections.abc import Sequence
from typing import Any

from pathforge_core.comparison.summary.members import has_fold_column
from pathforge_core.model.options import LEVEL_CHOICES, REDUCTIONS
from pathforge_core.model.outcomes import AVERAGES
from pathforge_core.model.task import Stage
from pathforge_core.transforms.folds import folds_among
from pathforge_core.transforms.levels import AggregateRows
from pathforge_core.views.blocks.choices import Pick
from pathforge_core.views.shared.linked_runs import OWN_ROWS
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun


def metric_picks(request: Request) -> list[Pick[Any]]:
    """Return the controls for the metric, and for any cutoff and average."""
    titles = {name: metric.title for name, metric in request.run_set.metrics.items()}
    averages = {average: average for average in AVERAGES}
    average = Pick("Average", "average", averages, request.metric.average)
    of_hits: list[Pick[Any]] = [*k_picks(request), average] if request.task.has_k else []
    return [Pick("Metric", "metric", titles, request.metric.name), *of_hits]


def k_picks(request: Request) -> list[Pick[str]]:
    k_values = {str(k): str(k) for k in sorted({*range(1, request.run_set.depth + 1), request.k})}
    return [Pick("k", "k", k_values, str(request.k))] if request.task.has_k else []


def transform_picks(request: Request, scored_runs: Sequence[ScoredRun]) -> list[Pick[Any]]:
    """Offer the level, the combining of folds and any operating point, where they apply."""
    options, picks = request.run_set.catalog.in_effect, list[Pick[Any]]()
    levels = {at for each in scored_runs for at in each.summary.granularity.coarser_levels}
    if options.level and any(map(AggregateRows(options.level).applies_to, request.run_set.runs)):
        levels = set(LEVEL_CHOICES)
    if levels:
        titles = {OWN_ROWS: "As saved"} | {at: at.title() for at in LEVEL_CHOICES if at in levels}
        level = options.level or OWN_ROWS
        resets = ("query", "sample", "zoom", "fix")
        picks.append(request.choices.pick("Level", "level", titles, level, resets=resets))
    if levels and options.level:
        titles = {name: name.title() for name in REDUCTIONS}
        picks.append(
            request.choices.pick("Aggregation", "reduce", titles, options.reduce or "mean")
        )
    fold_ids = {run.id for folds in folds_among(request.run_set.runs) for run in folds}
    has_folds = any(each.id in fold_ids or has_fold_column(each) for each in scored_runs)
    if has_folds or request.has_combined_folds:
        titles = {"no": "Separate", "folds": "Combined"}
        usual = "folds" if request.has_combined_folds else "no"
        picks.append(request.choices.pick("Folds", "pool", titles, usual, resets=("sample",)))
    return [*picks, *(request.operating_point_picks.shown if request.operating_point_picks else ())]


def comparison_picks(request: Request) -> list[Pick[Any]]:
    return [request.baseline, *stage_picks(request)] if len(request.selected) > 1 else []


def stage_picks(request: Request) -> list[Pick[Any]]:
    return [request.stage] if len(request.task.prediction_rules) > 1 else []


def vote_picks(request: Request) -> list[Pick[Stage]]:
    return [request.vote] if len(request.vote.options) > 1 else []
