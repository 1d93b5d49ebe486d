"""A metric for each value of an annotation column, such as each centre."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from pathforge_core.comparison.alignment import align
from pathforge_core.comparison.estimates import estimates
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.runtime.cache import cached
from pathforge_core.workspace.scored_run import ScoredRun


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
    slices = tuple(sorted([*others, (column, value)]))
    scope = scored.scope._replace(slices=slices)
    return replace(scored, scope=scope, summary=scored.run.summarize(scope), values={})
