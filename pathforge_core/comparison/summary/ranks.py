"""How far the rows' mean ranks move under resampling."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.comparison.compare import Comparison
from pathforge_core.model.arrays import Ints
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.ranks import over_columns, over_patients, ranks
from pathforge_core.stats.resampling import DRAWS, generator


class MeanRanks(NamedTuple):
    #: One row for each ranked row, best first. Columns: row, value, low, high, and first, which
    #: is the share of resamples in which it has the best mean rank. Rows that tie split a resample.
    table: pd.DataFrame
    #: Whether patients were resampled. Saved metrics have none, so there the columns are.
    by_patient: bool


@cached
def mean_ranks(comparison: Comparison) -> MeanRanks:
    cells = comparison.ranked_cells()
    rows, rng = list(cells["row"].unique()), generator()
    signs = {metric.key: metric.sign for metric in comparison.leading}
    columns = [own.set_index("row").loc[rows].reset_index() for _, own in cells.groupby("column")]
    merits = np.array([signs[own["metric"][0]] * own["mean"].to_numpy() for own in columns])
    keys = [list(own[["row", "column", "metric"]].itertuples(False, None)) for own in columns]
    if by_patient := all(key in comparison.draws for of_column in keys for key in of_column):
        # Every column's resamples begin with one seed. Only those on the same samples may share it.
        orders: dict[frozenset[str], Ints] = {}
        by_column = []
        for of_column in keys:
            row, column, metric = of_column[0]
            samples = frozenset(member.samples for member in comparison.grid.cells[row, column])
            order = orders.setdefault(samples, rng.permutation(DRAWS))
            drawn = np.column_stack([comparison.draws[key] for key in of_column])
            by_column.append(signs[metric] * drawn[order])
        resampled = np.stack(by_column, axis=1)
        resampled = resampled[~np.isnan(resampled).any(axis=(1, 2))]
        draws, (low, high) = ranks(resampled).mean(axis=1), over_patients(merits, resampled)
    else:
        weights = rng.multinomial(len(columns), np.full(len(columns), 1 / len(columns)), DRAWS)
        draws, (low, high) = weights @ ranks(merits) / len(columns), over_columns(merits, rng)
    values = ranks(merits).mean(axis=0)
    is_first = np.isclose(draws, draws.min(axis=1, keepdims=True))
    first = (is_first / is_first.sum(axis=1, keepdims=True)).mean(axis=0)
    table = pd.DataFrame({"row": rows, "value": values, "low": low, "high": high, "first": first})
    return MeanRanks(table, by_patient)


def relative_values(comparison: Comparison) -> pd.DataFrame:
    """Return the leading metrics' cells, with a ``shade`` from 0 (worst) to 1 (best in a column).

    A cell that is not compared has no shade.
    """
    cells = comparison.of(*comparison.leading)
    signs = cells["metric"].map({metric.key: metric.sign for metric in comparison.leading})
    merits = (signs * cells["mean"]).where(cells["compared"])
    worst, best = (merits.groupby(cells["column"]).transform(end) for end in ("min", "max"))
    return cells.assign(shade=((merits - worst) / (best - worst)).fillna(0.5).where(merits.notna()))
