"""Where a few runs differ: in settings, cutoffs, labels, confusion and single samples."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Literal

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import align, generator
from pathforge_core.confidence.verdicts import Judge
from pathforge_core.model.arrays import Flags
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError
from pathforge_core.model.settings import METHOD
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.confusion import Confusion, Scale
from pathforge_core.stats.resampling import label_difference_intervals
from pathforge_core.workspace.entry import Entry, stacked

Change = Literal["fixed", "broke", "all-fail"]
CHANGES: tuple[Change, ...] = ("fixed", "broke", "all-fail")


def differing_settings(entries: Sequence[Entry]) -> pd.DataFrame:
    """One row a run, and a column for each setting on which the runs are not all alike."""
    table = pd.DataFrame([entry.run.settings for entry in entries], range(len(entries))).fillna("")
    if list(table.get(METHOD, ())) == [entry.name for entry in entries]:
        del table[METHOD]
    return table.loc[:, table.nunique() > 1]


@cached
def shared_values(entries: tuple[Entry, ...], metrics: tuple[Metric, ...]) -> pd.DataFrame:
    """A row for each metric that every run gives alike, a column for each id; on shared samples."""
    aligned, rows = align(entries), {}
    for metric in metrics:
        with suppress(InputError):
            outcomes = [aligned.outcomes(entry, metric) for entry in entries]
            if len({each.variant for each in outcomes}) == 1:
                rows[metric] = [each.value(metric.average) for each in outcomes]
    return pd.DataFrame(list(rows.values()), list(rows), [entry.id for entry in entries])


@cached
def shared_labels(entries: tuple[Entry, ...], metric: Metric) -> tuple[pd.DataFrame, pd.Series]:
    """A row for each label that has a value, a column for each id; and each label's units."""
    aligned = align(entries)
    outcomes = {entry.id: aligned.outcomes(entry, metric.by_label or metric) for entry in entries}
    values = {id: each.per_label(each.sums()) for id, each in outcomes.items()}
    units = pd.Series(aligned.design.units_per_label(len(aligned.labels)), aligned.labels)
    return pd.DataFrame(values, units.index)[units > 0].dropna(how="all"), units


@cached
def shared_curves(entries: tuple[Entry, ...], metric: Metric) -> pd.DataFrame:
    """A metric at every saved cutoff, on the shared samples. Columns: run, name, k, value."""
    aligned, tables = align(entries), {}
    for entry in entries:
        cutoffs = range(1, entry.summary.depth + 1)
        values = [aligned.outcomes(entry, metric.at(k)).value(metric.average) for k in cutoffs]
        tables[entry] = pd.DataFrame({"k": cutoffs, "value": values})
    return stacked(tables)


@cached
def label_differences(entries: tuple[Entry, ...], metric: Metric, baseline: Entry) -> pd.DataFrame:
    """Each other run against the baseline, label by label, with uncorrected intervals.

    Columns: run, name, label, count, units, baseline, value, difference, low, high. A label
    with one unit has no interval.
    """
    aligned = align(entries)
    outcomes = {entry: aligned.outcomes(entry, metric) for entry in entries}
    values = {entry: run.per_label(run.sums()) for entry, run in outcomes.items()}
    units, tables = aligned.design.units_per_label(len(aligned.labels)), {}
    for entry in entries:
        if entry != baseline:
            low, high = label_difference_intervals(
                outcomes[entry], outcomes[baseline], aligned.design, generator()
            )
            columns = {
                "label": aligned.labels,
                "count": outcomes[baseline].support(),
                "units": units,
                "baseline": values[baseline],
                "value": values[entry],
                "difference": values[entry] - values[baseline],
                "low": low,
                "high": high,
            }
            tables[entry] = pd.DataFrame(columns)[units > 0]
    return stacked(tables).dropna(subset="difference")


def most_changed(table: pd.DataFrame, limit: int) -> list[str]:
    """Return the labels of ``label_differences`` that changed most, from loss to gain."""
    means = table.groupby("label", sort=False)["difference"].mean()
    sizes = table["difference"].abs().groupby(table["label"], sort=False).max()
    return list(means[sizes.nlargest(limit).index].sort_values(kind="stable").index)


def shared_confusions(
    entries: tuple[Entry, ...], judge: Judge, scale: Scale, limit: int
) -> dict[Entry, pd.DataFrame]:
    """Return each run's cells over the same labels: all, or the ``limit`` most confused."""
    aligned = align(entries)
    matrices = {
        entry: Confusion.of(
            aligned.decisions(entry, judge.k),
            judge.abstention(entries[0]),
            bool(judge.k or judge.plan),
        )
        for entry in entries
    }
    in_turn = zip_longest(*(matrix.most_confused(limit) for matrix in matrices.values()))
    chosen = list(dict.fromkeys(filter(None, chain.from_iterable(in_turn))))[:limit]
    labels = [label for label in aligned.labels if label in chosen]
    return {entry: matrix.cells(scale, labels) for entry, matrix in matrices.items()}


def confusion_difference(cells: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    return cells.assign(value=cells["value"] - baseline["value"])


def changes(entries: tuple[Entry, ...], k: int, baseline: Entry) -> pd.DataFrame:
    """Count each other run's changed verdicts. Columns: run, name, and the ``CHANGES``."""
    right = _right(entries, k)
    return pd.DataFrame(
        {"run": entry.id, "name": entry.name}
        | {change: int(_changed(right, entry, baseline, change).sum()) for change in CHANGES}
        for entry in entries
        if entry != baseline
    )


def changed_samples(
    entries: tuple[Entry, ...], k: int, baseline: Entry, change: Change
) -> list[str]:
    """Return the ids of the samples that the first run fixed or broke, or that every run fails."""
    rows, _ = align(entries).places[entries[0]]
    changed = _changed(_right(entries, k), entries[0], baseline, change)
    return entries[0].evaluate().samples.take(rows[changed]).ids()


def disputed_sample(entries: tuple[Entry, ...], k: int) -> str:
    """Return the id of a sample that the runs are most divided on; else of one that all fail."""
    share = np.mean(list(_right(entries, k).values()), axis=0)
    rows, _ = align(entries).places[entries[0]]
    return entries[0].evaluate().samples.take(rows[[np.abs(share - 0.49).argmin()]]).ids()[0]


def _right(entries: tuple[Entry, ...], k: int) -> dict[Entry, Flags]:
    aligned = align(entries)
    return {entry: aligned.decisions(entry, k).correct for entry in entries}


def _changed(right: dict[Entry, Flags], entry: Entry, baseline: Entry, change: Change) -> Flags:
    if change == "all-fail":
        return ~np.any(list(right.values()), axis=0)
    return right[entry] & ~right[baseline] if change == "fixed" else ~right[entry] & right[baseline]
