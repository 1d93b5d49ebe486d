"""Where a few runs differ: in settings, cutoffs, labels, confusion and single samples."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Literal

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import align
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.confidence.predicted_labels import DecisionConfig
from pathforge_core.model.arrays import Flags
from pathforge_core.model.metric import Metric
from pathforge_core.model.settings import METHOD
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.confusion import Confusion, Scale
from pathforge_core.stats.resampling import generator, label_difference_intervals
from pathforge_core.workspace.scored_run import ScoredRun, stacked

Change = Literal["fixed", "broke", "all-fail"]
CHANGES: tuple[Change, ...] = ("fixed", "broke", "all-fail")


def differing_settings(scored_runs: Sequence[ScoredRun]) -> pd.DataFrame:
    """One row a run, and a column for each setting on which the runs are not all alike."""
    table = pd.DataFrame(
        [scored.run.settings for scored in scored_runs], range(len(scored_runs))
    ).fillna("")
    if list(table.get(METHOD, ())) == [scored.name for scored in scored_runs]:
        del table[METHOD]
    return table.loc[:, table.nunique() > 1]


def metric_values(scored_runs: Sequence[ScoredRun], metrics: Sequence[Metric]) -> pd.DataFrame:
    """Return a row for each metric that every run gives alike, and a column for each run's id."""
    alike = [x for x in metrics if len({run.result(x).variant for run in scored_runs}) == 1]
    values = {scored.id: list(map(scored.value, alike)) for scored in scored_runs}
    return pd.DataFrame(values, alike).dropna()


@cached
def shared_labels(scored_runs: ScoredRuns, metric: Metric) -> tuple[pd.DataFrame, pd.Series]:
    """A row for each label that has a value, a column for each id; and each label's units."""
    aligned = align(scored_runs)
    outcomes = {
        scored.id: aligned.outcomes(scored, metric.by_label or metric) for scored in scored_runs
    }
    values = {id: each.per_label(each.sums()) for id, each in outcomes.items()}
    units = pd.Series(aligned.strata.units_per_label(len(aligned.labels)), aligned.labels)
    return pd.DataFrame(values, units.index)[units > 0].dropna(how="all"), units


@cached
def shared_curves(scored_runs: ScoredRuns, metric: Metric) -> pd.DataFrame:
    """A metric at every saved cutoff, on the shared samples. Columns: run, name, k, value."""
    aligned, tables = align(scored_runs), {}
    for scored in scored_runs:
        k_values = range(1, scored.summary.depth + 1)
        values = [aligned.outcomes(scored, metric.at(k)).value(metric.average) for k in k_values]
        tables[scored] = pd.DataFrame({"k": k_values, "value": values})
    return stacked(tables)


@cached
def label_differences(scored_runs: ScoredRuns, metric: Metric, baseline: ScoredRun) -> pd.DataFrame:
    """Each other run against the baseline, label by label, with uncorrected intervals.

    Columns: run, name, label, count, units, baseline, value, difference, low, high. A label
    with one unit has no interval.
    """
    aligned = align(scored_runs)
    outcomes = {scored: aligned.outcomes(scored, metric) for scored in scored_runs}
    values = {scored: run.per_label(run.sums()) for scored, run in outcomes.items()}
    units, tables = aligned.strata.units_per_label(len(aligned.labels)), {}
    for scored in scored_runs:
        if scored != baseline:
            low, high = label_difference_intervals(
                outcomes[scored], outcomes[baseline], aligned.strata, metric.bounds, generator()
            )
            if aligned.are_copies((scored,), (baseline,), metric):
                low = high = np.where(np.isnan(low), np.nan, 0)
            columns = {
                "label": aligned.labels,
                "count": outcomes[baseline].support(),
                "units": units,
                "baseline": values[baseline],
                "value": values[scored],
                "difference": values[scored] - values[baseline],
                "low": low,
                "high": high,
            }
            tables[scored] = pd.DataFrame(columns)[units > 0]
    return stacked(tables).dropna(subset="difference")


def most_changed(table: pd.DataFrame, limit: int) -> list[str]:
    """Return the labels of ``label_differences`` that changed most, from loss to gain."""
    means = table.groupby("label", sort=False)["difference"].mean()
    sizes = table["difference"].abs().groupby(table["label"], sort=False).max()
    return list(means[sizes.nlargest(limit).index].sort_values(kind="stable").index)


def shared_confusions(
    scored_runs: ScoredRuns, decision_config: DecisionConfig, scale: Scale, limit: int
) -> dict[ScoredRun, pd.DataFrame]:
    """Return each run's cells over the same labels: all, or the ``limit`` most confused."""
    aligned = align(scored_runs)
    matrices = {
        scored: Confusion.of(
            aligned.decisions(scored, decision_config.k),
            decision_config.abstention(scored_runs[0]),
            bool(decision_config.k or decision_config.threshold_config),
        )
        for scored in scored_runs
    }
    in_turn = zip_longest(*(matrix.most_confused(limit) for matrix in matrices.values()))
    chosen = list(dict.fromkeys(filter(None, chain.from_iterable(in_turn))))[:limit]
    labels = [label for label in aligned.labels if label in chosen]
    return {scored: matrix.cells(scale, labels) for scored, matrix in matrices.items()}


def confusion_difference(cells: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    return cells.assign(value=cells["value"] - baseline["value"])


def changes(scored_runs: ScoredRuns, k: int, baseline: ScoredRun) -> pd.DataFrame:
    """Count each other run's changed predictions. Columns: run, name, and the ``CHANGES``."""
    right = _right(scored_runs, k)
    return pd.DataFrame(
        {"run": scored.id, "name": scored.name}
        | {change: int(_changed(right, scored, baseline, change).sum()) for change in CHANGES}
        for scored in scored_runs
        if scored != baseline
    )


def changed_samples(
    scored_runs: ScoredRuns, k: int, baseline: ScoredRun, change: Change
) -> list[str]:
    """Return the ids of the samples that the first run fixed or broke, or that every run fails."""
    rows = align(scored_runs).places[scored_runs[0]].rows
    changed = _changed(_right(scored_runs, k), scored_runs[0], baseline, change)
    return scored_runs[0].evaluate().samples.take(rows[changed]).ids()


def disputed_sample(scored_runs: ScoredRuns, k: int) -> str:
    """Return the id of a sample that the runs are most divided on; else of one that all fail."""
    share = np.mean(list(_right(scored_runs, k).values()), axis=0)
    rows = align(scored_runs).places[scored_runs[0]].rows
    return scored_runs[0].evaluate().samples.take(rows[[np.abs(share - 0.49).argmin()]]).ids()[0]


def _right(scored_runs: ScoredRuns, k: int) -> dict[ScoredRun, Flags]:
    aligned = align(scored_runs)
    return {scored: aligned.decisions(scored, k).correct for scored in scored_runs}


def _changed(
    right: dict[ScoredRun, Flags], scored: ScoredRun, baseline: ScoredRun, change: Change
) -> Flags:
    if change == "all-fail":
        return ~np.any(list(right.values()), axis=0)
    return (
        right[scored] & ~right[baseline] if change == "fixed" else ~right[scored] & right[baseline]
    )
