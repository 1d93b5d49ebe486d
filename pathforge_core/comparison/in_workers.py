"""Scoring the runs of a large table on all cores, a column to each worker.

This only saves time: ``compare`` computes whatever a worker did not return.
"""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.comparison.summary.arrangement import Arrangement
from pathforge_core.comparison.summary.cells import (
    Estimates,
    bootstrap_estimates,
    comparable_cells,
    rounds_of,
    runs_of,
)
from pathforge_core.model.problem import InputError
from pathforge_core.model.run import Run
from pathforge_core.model.settings import COHORTS
from pathforge_core.runtime.cache import remember
from pathforge_core.runtime.parallel import in_processes
from pathforge_core.runtime.prefetch import Progress, is_worth_processes
from pathforge_core.workspace.scored_run import ScoredRun

_BATCH_RUNS = 50


def finalize_all(runs: ScoredRuns, spec: TableSpec, progress: Progress) -> ScoredRuns:
    """Wait for runs that have only a preliminary summary, and prepare their comparison."""
    if not is_worth_processes(len(runs)):
        return tuple(progress(map(ScoredRun.finalize, runs), len(runs)))
    batches, by_run = _batches(runs), dict[Run, ScoredRun]()
    work = partial(_score_batch, spec)
    for scored_runs, estimates in progress(in_processes(work, batches, 1), len(batches)):
        by_run |= {scored.run: scored for scored in scored_runs}
        for args, result in estimates:
            remember(bootstrap_estimates, args, result)
    return tuple(by_run[scored.run] for scored in runs)


def _score_batch(
    spec: TableSpec, batch: ScoredRuns
) -> tuple[ScoredRuns, list[tuple[tuple[Any, ...], Estimates]]]:
    """Return the runs with their values, and each bootstrap's arguments and result."""
    runs, results = tuple(map(ScoredRun.finalize, batch)), []
    with suppress(InputError):
        grid = Arrangement.of(runs, spec.axes, dict(spec.aliases))
        for metric, column in product(spec.metrics, grid.columns):
            for cells in comparable_cells(grid.valued_cells(column, metric), metric):
                args = runs_of(cells), rounds_of(cells), metric
                results.append((args, bootstrap_estimates(*args)))
    return runs, results


def _batches(runs: ScoredRuns) -> list[ScoredRuns]:
    cohorts: dict[Hashable, list[ScoredRun]] = {}
    for scored in runs:
        names = (*COHORTS, *scored.run.cohort_settings)
        cohorts.setdefault(tuple(map(scored.run.settings.get, names)), []).append(scored)
    if len(cohorts) > 1:
        return list(map(tuple, cohorts.values()))
    return [runs[start : start + _BATCH_RUNS] for start in range(0, len(runs), _BATCH_RUNS)]
