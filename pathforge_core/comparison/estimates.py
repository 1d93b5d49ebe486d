"""Confidence intervals, ties with the best and differences from a baseline, also by subgroup."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import (
    SAME_VARIANT,
    AlignedSamples,
    align,
    other_variant,
    pairable,
)
from pathforge_core.comparison.groups import ScoredRuns, comparable_groups, group_letter
from pathforge_core.comparison.ranking import leaderboard
from pathforge_core.model.arrays import Floats
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import InputError, Problem, note, refuse
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.resampling import Bootstrap, Difference, generator, holm
from pathforge_core.workspace.scored_run import ScoredRun

ESTIMATES = ["value", "low", "high", "tied_with_best"]
DIFFERENCES = ["difference", "difference_low", "difference_high", "p"]


class CellBootstrap:
    """The confidence intervals, ties and differences of aligned cells, known by their position.

    Runs, Compare and Table all get theirs here. With too few units there are none.
    """

    def __init__(self, aligned: AlignedSamples, metric: Metric) -> None:
        self.aligned, self.metric = aligned, metric
        self.outcomes = [aligned.cell_outcomes(cell, metric) for cell in aligned.cells]
        self.paired = self._bootstrap(self.outcomes)
        self.has_enough_units = aligned.strata.unit_count >= metric.fewest_units

    def intervals(self) -> Floats:
        """Return the low and the high ends, with shape (2, cells)."""
        aligned = self.aligned
        if not self.has_enough_units:
            return np.full((2, len(aligned.cells)), np.nan)
        if not aligned.own_rows:
            return self.paired.intervals()
        alone = [aligned.cell_outcomes(cell, self.metric, paired=False) for cell in aligned.cells]
        return self._bootstrap(alone).intervals()

    def ties(self, cells: Iterable[int]) -> dict[int, bool]:
        """Say which of some cells are tied with their best. It is empty if that is unknown."""
        if not self.has_enough_units or np.isnan(self.paired.draws).any():
            return {}
        listed = list(cells)
        return dict(zip(listed, self.paired.ties(listed, self.metric.sign).tolist(), strict=True))

    def draws(self) -> Floats | None:
        """Return the resamples of the cells' values, with shape (draws, cells)."""
        return self.paired.corrected_draws if self.has_enough_units else None

    def difference(self, cell: int, baseline: int) -> Difference:
        if not self.has_enough_units:
            return Difference(np.nan, np.nan, np.nan)
        cells = self.aligned.cells
        if self.aligned.are_copies(cells[cell], cells[baseline], self.metric):
            return Difference(0, 0, 1)
        return self.paired.difference(cell, baseline)

    def _bootstrap(self, outcomes: Sequence[Outcomes]) -> Bootstrap:
        strata, metric = self.aligned.strata, self.metric
        return Bootstrap.of(outcomes, strata, metric.average, metric.bounds, generator())


def too_few_units(aligned: AlignedSamples, metric: Metric) -> list[Problem]:
    """Say why a metric has no CIs on samples where other metrics have them."""
    if not 1 < aligned.strata.unit_count < metric.fewest_units:
        return []
    fewest = count(metric.fewest_units, aligned.unit)
    cause = f"{metric.title} has no CI or test on fewer than {fewest}"
    return [note(cause, "So few do not show how large the rare errors are.")]


class Standings(NamedTuple):
    #: One row a run. Columns: run, path, name, group, n, ``ESTIMATES``, and any ``DIFFERENCES``.
    table: pd.DataFrame
    #: The sets of runs that could be paired, and why others were kept out of the first.
    families: list[ScoredRuns]
    refusals: list[Problem]


@cached
def estimates(
    scored_runs: ScoredRuns, metric: Metric, baseline: ScoredRun | None = None
) -> pd.DataFrame:
    """Score runs on the samples they share. Columns: run, name, n and ``ESTIMATES``.

    With a baseline, which must be one of them, there are also ``DIFFERENCES``. The p-values are
    Holm-corrected over the other runs.
    """
    bootstrap = CellBootstrap(align(scored_runs), metric)
    if len({each.variant for each in bootstrap.outcomes}) > 1:
        raise refuse(other_variant(metric), SAME_VARIANT)
    table = pd.DataFrame([(run.id, run.name) for run in scored_runs], columns=["run", "name"])
    values = bootstrap.paired.values
    table["n"], table["value"] = len(bootstrap.aligned.truth), values
    table["low"], table["high"] = bootstrap.intervals()
    # Ties hold only among runs that were measured alike, so a run that leaks is no one's best.
    position = {scored: at for at, scored in enumerate(scored_runs)}
    ties = pd.Series(pd.NA, table.index, "boolean")
    for group in comparable_groups(scored_runs, on_shared_samples=True):
        for at, is_tied in bootstrap.ties([position[scored] for scored in group]).items():
            ties[at] = is_tied
    table["tied_with_best"] = ties
    if baseline is not None:
        base = position[baseline]
        table["difference"] = values - values[base]
        table[DIFFERENCES[1:]] = [bootstrap.difference(at, base) for at in range(len(values))]
        others = table["p"].drop(base)
        table["p"] = pd.Series(holm(others.to_numpy()), others.index)
    return table


@cached
def group_estimates(groups: tuple[ScoredRuns, ...], metric: Metric) -> list[pd.DataFrame | Problem]:
    """Return ``estimates`` for each group of a ranking, or why there are none."""
    results: list[pd.DataFrame | Problem] = []
    for group in groups:
        try:
            results.append(estimates(by_id(group), metric))
        except InputError as error:
            results.append(error.problem)
    return results


def by_id(group: Sequence[ScoredRun]) -> ScoredRuns:
    """Sort runs by id. Unlike a ranking's order, this lets all metrics share cached work."""
    return tuple(sorted(group, key=lambda scored: scored.id))


def with_intervals(board: pd.DataFrame, results: Sequence[pd.DataFrame | Problem]) -> pd.DataFrame:
    """Add low, high and tied_with_best to a leaderboard, from ``group_estimates``."""
    tables = [each.set_index("run") for each in results if not isinstance(each, Problem)]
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
    if are_only_saved(scored_runs):
        return Standings(_as_saved(scored_runs, metric, baseline), [], [])
    remaining = list(dict.fromkeys([baseline, *scored_runs] if baseline else scored_runs))
    families: list[ScoredRuns] = []
    letters: dict[str, str] = {}
    tables, refusals = [], []
    while remaining:
        paired, reasons = pairable(remaining, metric)
        refusals += [] if families else reasons
        if not paired:
            break
        families.append(paired)
        tables.append(estimates(paired, metric, baseline if baseline in paired else None))
        for group in comparable_groups(paired, on_shared_samples=True):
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
    results = pd.concat(tables).set_index("run") if tables else pd.DataFrame()
    table = table.join(results.reindex(index=table["run"], columns=figures), on="run")
    table = table.astype({"n": "Int64", "tied_with_best": "boolean"})
    order = {"by": ["group", "value"], "ascending": [True, metric.sign < 0]}
    return Standings(
        table.sort_values(**order, kind="stable", ignore_index=True), families, refusals
    )


def are_only_saved(scored_runs: Sequence[ScoredRun]) -> bool:
    """Return whether the runs have values, but no samples to resample."""
    return bool(scored_runs) and not any(
        scored.task.has_samples and (scored.summary.is_recomputed or scored.run.lists_samples)
        for scored in scored_runs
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


@cached
def breakdown(scored_runs: tuple[ScoredRun, ...], metric: Metric, column: str) -> pd.DataFrame:
    """Score each subgroup. Columns: run, name, slice, n, units, labels, value, low, high.

    A macro mean is over a subgroup's own labels, so subgroups can differ by case mix alone.
    """
    tables, first = [], scored_runs[0]
    shared = first.evaluate().samples.take(align(scored_runs).places[first].rows)
    for value in shared.column(column).present():
        with suppress(InputError):
            subgroup = tuple(_within(scored, column, value) for scored in scored_runs)
            aligned = align(subgroup)
            sizes = {
                "units": aligned.strata.unit_count,
                "labels": len(set(aligned.truth.tolist())),
            }
            tables.append(estimates(subgroup, metric).assign(slice=value, **sizes))
    if not tables:
        raise refuse(
            f"These runs have no values of {column} to break down by", "Pick another column."
        )
    columns = ["run", "name", "slice", "n", "units", "labels", "value", "low", "high"]
    return pd.concat(tables, ignore_index=True)[columns]


def _within(scored: ScoredRun, column: str, value: str) -> ScoredRun:
    others = (pair for pair in scored.scope.slices if pair[0] != column)
    return scored.within(tuple(sorted([*others, (column, value)])))
