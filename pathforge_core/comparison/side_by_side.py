"""Where a few runs differ: in settings, cutoffs, labels, confusion and single queries."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Literal

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import align, generator
from pathforge_core.confidence.verdicts import Judge
from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.metric import Average, Metric
from pathforge_core.runtime.cache import remembered
from pathforge_core.stats.cells import Scale
from pathforge_core.stats.confusion import Confusion
from pathforge_core.stats.resampling import label_difference_intervals
from pathforge_core.workspace.entry import Entry, stacked

Change = Literal["fixed", "broke", "all-fail"]
CHANGES: tuple[Change, ...] = ("fixed", "broke", "all-fail")


def differing_settings(entries: Sequence[Entry]) -> pd.DataFrame:
    """One row a run. Columns: run, name, and the settings on which the runs are not all alike."""
    table = pd.DataFrame([entry.run.settings for entry in entries], range(len(entries))).fillna("")
    names = pd.DataFrame({"run": [e.id for e in entries], "name": [e.name for e in entries]})
    return names.join(table.loc[:, table.nunique() > 1])


@remembered
def shared_curves(entries: tuple[Entry, ...], name: str, average: Average) -> pd.DataFrame:
    """A metric at every saved cutoff, on the shared queries. Columns: run, name, k, value."""
    aligned, tables = align(entries), {}
    for entry in entries:
        cutoffs = range(1, entry.run.depth + 1)
        values = [aligned.outcomes(entry, Metric(name, k)).value(average) for k in cutoffs]
        tables[entry] = pd.DataFrame({"k": cutoffs, "value": values})
    return stacked(tables)


@remembered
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
    entries: tuple[Entry, ...], k: int | None, scale: Scale, limit: int
) -> dict[Entry, pd.DataFrame]:
    """Return each run's cells over the same labels: all, or the ``limit`` most confused."""
    aligned = align(entries)
    matrices = {
        entry: Confusion.of(aligned.decisions(entry, k), Judge(k).abstain, bool(k))
        for entry in entries
    }
    in_turn = zip_longest(*(matrix.most_confused(limit) for matrix in matrices.values()))
    chosen = list(dict.fromkeys(filter(None, chain.from_iterable(in_turn))))[:limit]
    labels = [label for label in aligned.labels if label in chosen]
    return {entry: matrix.cells(scale, labels) for entry, matrix in matrices.items()}


def confusion_difference(cells: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    return cells.assign(value=cells["value"] - baseline["value"])


def changes(entries: tuple[Entry, ...], k: int | None, baseline: Entry) -> pd.DataFrame:
    """Count each other run's changed verdicts. Columns: run, name, and the ``CHANGES``."""
    right = _right(entries, k)
    return pd.DataFrame(
        {"run": entry.id, "name": entry.name}
        | {change: int(_changed(right, entry, baseline, change).sum()) for change in CHANGES}
        for entry in entries
        if entry != baseline
    )


def changed_queries(
    entries: tuple[Entry, ...], k: int | None, baseline: Entry, change: Change
) -> Ints:
    """Return the first run's rows that it fixed or broke, or that every run fails."""
    rows, _ = align(entries).places[entries[0]]
    return rows[_changed(_right(entries, k), entries[0], baseline, change)]


def _right(entries: tuple[Entry, ...], k: int | None) -> dict[Entry, Flags]:
    aligned = align(entries)
    return {entry: aligned.decisions(entry, k).correct for entry in entries}


def _changed(right: dict[Entry, Flags], entry: Entry, baseline: Entry, change: Change) -> Flags:
    if change == "all-fail":
        return ~np.any(list(right.values()), axis=0)
    return right[entry] & ~right[baseline] if change == "fixed" else ~right[entry] & right[baseline]
