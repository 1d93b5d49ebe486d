"""Whether a difference between runs is more than chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import (
    SAME_VARIANT,
    align,
    generator,
    other_variant,
    pairable,
)
from pathforge_core.comparison.groups import Group, comparable_groups, group_letter
from pathforge_core.comparison.ranking import leaderboard
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.resampling import Bootstrap, holm
from pathforge_core.workspace.scored_run import ScoredRun

ESTIMATES = ["value", "low", "high", "tied_with_best"]
DIFFERENCES = ["difference", "difference_low", "difference_high", "p"]


class Standings(NamedTuple):
    #: One row a run. Columns: run, path, name, group, n, ``ESTIMATES``, and any ``DIFFERENCES``.
    table: pd.DataFrame
    #: The sets of runs that could be paired, and why others were kept out of the first.
    families: list[Group]
    refusals: list[Problem]


@cached
def estimates(
    scored_runs: Group, metric: Metric, baseline: ScoredRun | None = None
) -> pd.DataFrame:
    """Score runs on the samples they share. Columns: run, name, n and ``ESTIMATES``.

    With a baseline, which must be one of them, there are also ``DIFFERENCES``. The p-values are
    Holm-corrected over the other runs.
    """
    aligned = align(scored_runs)
    outcomes = [aligned.outcomes(scored, metric) for scored in scored_runs]
    if len({each.variant for each in outcomes}) > 1:
        raise refuse(other_variant(metric), SAME_VARIANT)
    table = pd.DataFrame(
        {"run": [e.id for e in scored_runs], "name": [e.name for e in scored_runs]}
    )
    drawn = alone = Bootstrap.of(
        outcomes, aligned.strata, metric.average, metric.bounds, generator()
    )
    if aligned.own_rows:
        unpaired = [aligned.outcomes(scored, metric, paired=False) for scored in scored_runs]
        alone = Bootstrap.of(unpaired, aligned.strata, metric.average, metric.bounds, generator())
    table["n"], table["value"] = len(aligned.truth), drawn.values
    table["low"], table["high"] = alone.intervals()
    table["tied_with_best"] = _ties(scored_runs, drawn, metric)
    if baseline is not None:
        base = scored_runs.index(baseline)
        others = [at for at in range(len(scored_runs)) if at != base]
        table["difference"] = drawn.values - drawn.values[base]
        table[DIFFERENCES[1:]] = [drawn.difference(at, base) for at in range(len(scored_runs))]
        table["p"] = pd.Series(holm(table["p"][others].to_numpy()), others)
    if not aligned.strata.can_vary:
        table.loc[:, table.columns.isin([*ESTIMATES[1:], *DIFFERENCES[1:]])] = np.nan
    return table


@cached
def group_estimates(groups: tuple[Group, ...], metric: Metric) -> list[pd.DataFrame | Problem]:
    """Return ``estimates`` for each group of a ranking, or why there are none."""
    found: list[pd.DataFrame | Problem] = []
    for group in groups:
        try:
            found.append(estimates(by_id(group), metric))
        except InputError as error:
            found.append(error.problem)
    return found


def by_id(group: Sequence[ScoredRun]) -> Group:
    """A ranking's order depends on the metric; a fixed one lets all metrics share the work."""
    return tuple(sorted(group, key=lambda scored: scored.id))


def with_intervals(board: pd.DataFrame, found: Sequence[pd.DataFrame | Problem]) -> pd.DataFrame:
    """Add low, high and tied_with_best to a leaderboard, from ``group_estimates``."""
    tables = [each.set_index("run") for each in found if not isinstance(each, Problem)]
    by_run = pd.concat(tables or [pd.DataFrame(columns=ESTIMATES)])
    added = by_run.reindex(board["run"])[ESTIMATES[1:]].set_axis(board.index)
    added = added.astype({"low": float, "high": float, "tied_with_best": "boolean"})
    # A run that is alone in its group is its best by default, which deserves no mark.
    added.loc[~board["group"].duplicated(keep=False), "tied_with_best"] = pd.NA
    return board.join(added)


def standings(
    scored_runs: Sequence[ScoredRun], metric: Metric, baseline: ScoredRun | None = None
) -> Standings:
    """Give every run a row, pairing those that can be paired. Ties hold within one group only."""
    if scored_runs and not scored_runs[0].task.has_samples:
        return Standings(_as_saved(scored_runs, metric, baseline), [], [])
    remaining = list(dict.fromkeys([baseline, *scored_runs] if baseline else scored_runs))
    families: list[Group] = []
    letters: dict[str, str] = {}
    tables, refusals = [], []
    while remaining:
        family, refused = pairable(remaining, metric)
        refusals += [] if families else refused
        if not family:
            break
        families.append(family)
        tables.append(estimates(family, metric, baseline if baseline in family else None))
        for group in comparable_groups(family, on_shared_samples=True):
            letter = group_letter(len(set(letters.values())))
            letters |= {scored.id: letter for scored in group}
        remaining = [scored for scored in remaining if scored.id not in letters]
    table = pd.DataFrame(
        [
            (scored.id, scored.run.path, scored.name, letters.get(scored.id))
            for scored in scored_runs
        ],
        columns=["run", "path", "name", "group"],
    )
    figures = ["n", *ESTIMATES, *(DIFFERENCES if baseline else ())]
    found = pd.concat(tables).set_index("run") if tables else pd.DataFrame()
    table = table.join(found.reindex(index=table["run"], columns=figures), on="run")
    table = table.astype({"n": "Int64", "tied_with_best": "boolean"})
    order = {"by": ["group", "value"], "ascending": [True, metric.sign < 0]}
    return Standings(
        table.sort_values(**order, kind="stable", ignore_index=True), families, refusals
    )


def _as_saved(
    scored_runs: Sequence[ScoredRun], metric: Metric, baseline: ScoredRun | None
) -> pd.DataFrame:
    board, paths = (
        leaderboard(scored_runs, metric),
        {scored.id: scored.run.path for scored in scored_runs},
    )
    board = board.assign(path=board["run"].map(paths), group=board["group"].replace("", None))
    if baseline:
        board["difference"] = board["value"] - baseline.value(metric)
    figures = ["n", *ESTIMATES, *(DIFFERENCES if baseline else ())]
    table = board.reindex(columns=["run", "path", "name", "group", *figures])
    return table.astype({"n": "Int64", "tied_with_best": "boolean"})


def _ties(scored_runs: Sequence[ScoredRun], drawn: Bootstrap, metric: Metric) -> pd.Series:
    """Find ties among the runs that were measured alike; a run that leaks is no one's best."""
    ties = pd.Series(pd.NA, range(len(scored_runs)), "boolean")
    if not np.isnan(drawn.draws).any():
        # Pseudo-units are dealt by position, which must not depend on how the runs were picked.
        position = {scored: at for at, scored in enumerate(scored_runs)}
        for group in comparable_groups(scored_runs, on_shared_samples=True):
            members = [position[scored] for scored in by_id(group)]
            ties[members] = drawn.ties(members, metric.sign)
    return ties
