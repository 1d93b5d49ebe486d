"""The blocks that several pages show for trained models, which save no predictions."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pathforge_core.comparison.groups import ranked
from pathforge_core.comparison.training import by_epoch, trained
from pathforge_core.figures.training import epoch_curves
from pathforge_core.model.problem import note
from pathforge_core.model.text import count
from pathforge_core.sources.trained.experiment import MEMBERS
from pathforge_core.sources.trained.run import NO_ARTIFACTS, TrainedRun
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Link,
    Text,
    caution,
)
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun


def training_curves(request: Request, scored_runs: Sequence[ScoredRun]) -> Iterator[Block]:
    metric, columns = request.metric, list[list[Block]]()
    kinds = {
        "validation": (metric.name, f"{metric.title} on validation"),
        "loss": ("", "Training loss"),
    }
    drawn = set()
    for key, (name, title) in kinds.items():
        if len(table := by_epoch(scored_runs, name)):
            figure = epoch_curves(table, title, request.colors)
            columns.append([Chart(f"epochs_{key}", figure, Sheet(f"epochs_{key}", table))])
            drawn |= set(table["run"])
    yield Columns(columns)
    if lacking := [scored.name for scored in scored_runs if scored.id not in drawn]:
        yield note("no-log", "Some runs logged no epoch, or have no log", found=lacking)


def objective_rank(request: Request, scored: ScoredRun, run: TrainedRun) -> tuple[int, int]:
    """Return the run's rank by the objective, and the number of runs that have a value."""
    metric = run.objective()
    values = pd.Series([metric.sign * each.value(metric) for each in request.scored_runs]).dropna()
    return 1 + int((values > metric.sign * scored.value(metric)).sum()), len(values)


def warn_if_not_best(request: Request, scored: ScoredRun, run: TrainedRun) -> Iterator[Block]:
    place, total = objective_rank(request, scored, run)
    if place > 1 and run.part_of.form != "study":
        yield caution(
            f"This is not the best run, but number {place:,} of {count(total, 'run')}: PathForge "
            f"keeps the matrix and curves of the last {MEMBERS[run.part_of.form]} that succeeded."
        )


def link_to_artifacts(request: Request, page: str) -> Iterator[Block]:
    """Explain why a run has no matrix or curves, and link to the best run that does."""
    yield Text(str(NO_ARTIFACTS))
    order = ranked(request.scored_runs, request.metric)
    if owner := next((scored for scored, run in trained(order) if run.artifacts), None):
        yield Text(f"{owner.name} has them.")
        yield Link(page, {"run": owner.id}, "Show that run")
