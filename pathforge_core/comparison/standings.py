"""A comparison of single runs, as a table with a row for each run."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import pandas as pd

from pathforge_core.comparison.compare import Comparison, compare
from pathforge_core.comparison.groups import ScoredRuns, by_id, ranked_groups
from pathforge_core.comparison.pairs import paired
from pathforge_core.comparison.ranking import leaderboard
from pathforge_core.comparison.spec import TableSpec
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.runtime.cache import cached
from pathforge_core.workspace.scored_run import ScoredRun

ESTIMATES = ["value", "low", "high", "tied_with_best"]
DIFFERENCES = ["difference", "difference_low", "difference_high", "p"]
_TYPES = {"n": "Int64", "low": float, "high": float, "tied_with_best": "boolean"}


class Standings(NamedTuple):
    #: In the ranking's order. Columns: run, path, name, group, n, ``ESTIMATES`` and, with a
    #: baseline, ``DIFFERENCES``. A value is on all of its run's samples, and a difference on
    #: those that the run shares with the baseline.
    table: pd.DataFrame
    #: The groups of comparable runs, each best first.
    groups: tuple[ScoredRuns, ...]
    #: Why runs have no CI, and why they are not tested against the baseline, by their ids.
    problems: list[Problem]
    refusals: dict[str, Problem]
    #: The baseline and each run that is tested against it, though it was not measured alike.
    unlike: list[ScoredRuns]


def compare_runs(scored_runs: Iterable[ScoredRun], metric: Metric) -> Comparison:
    """Compare single runs. Each is a row, which goes by the run's id."""
    return compare(by_id(scored_runs), TableSpec((metric,), axes=None))


@cached
def standings(runs: ScoredRuns, metric: Metric, baseline: ScoredRun | None = None) -> Standings:
    """Give every run a row, also one without a value. ``baseline`` must be among the runs."""
    board, groups = leaderboard(runs, metric), ranked_groups(runs, metric)
    paths = {scored.id: scored.run.path for scored in runs}
    table = board[["run", "name", "group", "value"]].assign(path=board["run"].map(paths))
    result = Standings(table, groups, [], {}, [])
    if groups:
        comparison = compare_runs(chain(*groups), metric)
        cells = comparison.cells.set_index("row")[["samples", *ESTIMATES[1:]]]
        table = table.join(cells.rename(columns={"samples": "n"}), on="run")
        result.problems.extend(comparison.problems)
    if baseline and not math.isnan(baseline.value(metric)):
        others = (scored.id for group in groups for scored in group if scored != baseline)
        pairs = paired(comparison, metric, (baseline.id, *others))
        tests = pairs.columns.set_index("row")[["difference", "low", "high", "p"]]
        tests.loc[baseline.id] = 0, *[0 if baseline.lists_samples else math.nan] * 2, math.nan
        table = table.join(tests.set_axis(DIFFERENCES, axis=1), on="run")
        result.refusals.update((row, replace(x, run=row)) for (row, _), x in pairs.unpaired.items())
        result.unlike.extend(pairs.unlike)
    columns = ["run", "path", "name", "group", "n", *ESTIMATES, *(DIFFERENCES if baseline else ())]
    table = table.reindex(columns=columns).astype(_TYPES)
    return result._replace(table=table.assign(group=table["group"].replace("", None)))


def against_first(runs: ScoredRuns, metric: Metric) -> pd.DataFrame:
    """Return ``standings`` in the runs' own order, with the first as the baseline.

    Raise ``InputError`` unless every run can be tested against it.
    """
    result = standings(runs, metric, runs[0])
    lacks = (scored.result(metric).lack for scored in runs)
    if problem := next(filter(None, (*lacks, *result.refusals.values())), None):
        raise InputError(problem)
    return result.table.set_index("run").loc[[scored.id for scored in runs]].reset_index()


def are_only_saved(scored_runs: Sequence[ScoredRun]) -> bool:
    """Return whether the runs have values, but no samples to resample."""
    return bool(scored_runs) and not any(
        scored.task.has_samples and (scored.summary.is_recomputed or scored.run.lists_samples)
        for scored in scored_runs
    )
