"""Two rows of the table against each other, on the folds that they share."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.comparison.summary.cells import comparable_cells
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.comparison.summary.table import SummaryTable
from pathforge_core.model.metric import Metric
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.resampling import holm

_COLUMNS = ["row", "column", "n", "samples", "baseline", "mean", "difference", "low", "high", "p"]


class Paired(NamedTuple):
    #: One row for each column and each row but the baseline. The p-values are Holm-corrected.
    columns: pd.DataFrame
    #: One row a pair of runs. Columns: row, column, repeat, baseline, value, difference.
    folds: pd.DataFrame
    #: The cells, as "row on column", of which some or all runs have no partner.
    unpaired: list[str]


@cached
def paired(summary: SummaryTable, metric: Metric, rows: tuple[str, ...]) -> Paired:
    """The first of ``rows`` is the baseline."""
    grid = summary.grid
    records, folds, unpaired = [], [], []
    for row in rows[1:]:
        for column in grid.columns:
            baseline_runs, row_runs = (
                grid.valued((name, column), metric) for name in (rows[0], row)
            )
            pairs = _partners(baseline_runs, row_runs)
            cells = {rows[0]: [pair[0] for pair in pairs], row: [pair[1] for pair in pairs]}
            if not pairs or len(alike := comparable_cells(cells, metric)) > 1:
                if row_runs or baseline_runs:
                    unpaired.append(f"{row} on {column}")
                continue
            if len(pairs) < max(len(row_runs), len(baseline_runs)):
                unpaired.append(f"{row} on {column}")
            values = np.array([[member.scored.value(metric) for member in pair] for pair in pairs])
            folds += [
                (row, column, member.repeat, before, after, after - before)
                for (_, member), (before, after) in zip(pairs, values, strict=True)
            ]
            before, after = values.mean(axis=0)
            n, *test = alike[0].difference(metric)
            records.append((row, column, len(pairs), n, before, after, after - before, *test))
    table = pd.DataFrame(records, columns=_COLUMNS).astype({"samples": "Int64", "p": float})
    table.loc[table["p"].notna(), "p"] = holm(table["p"].dropna().to_numpy())
    names = ["row", "column", "repeat", "baseline", "value", "difference"]
    return Paired(table, pd.DataFrame(folds, columns=names), unpaired)


def _partners(
    first: list[CellMember], second: list[CellMember]
) -> list[tuple[CellMember, CellMember]]:
    """Pair runs on the same samples: those of one fold and seed first, then others in turn."""

    def keyed(
        members: list[CellMember], others: list[CellMember]
    ) -> dict[tuple[str, int], CellMember]:
        repeats, seen = {other.repeat for other in others}, Counter[str]()
        by_key = {}
        for member in sorted(members, key=lambda member: member.repeat not in repeats):
            seen[member.samples] += 1
            by_key[member.samples, seen[member.samples]] = member
        return by_key

    baseline_runs, row_runs = keyed(first, second), keyed(second, first)
    return [(member, row_runs[key]) for key, member in baseline_runs.items() if key in row_runs]
