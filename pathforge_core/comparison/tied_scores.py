"""How far the order of hits with equal scores could move runs' values."""

from contextlib import suppress

import pandas as pd

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.cache import cached


@cached
def ranges_over_ties(scored_runs: ScoredRuns, metric: Metric) -> pd.DataFrame:
    """List the retrieval runs whose value rests on ties. Columns: run, name, value, low, high."""
    rows = []
    for scored in scored_runs:
        with suppress(InputError):
            value, ends = scored.value(metric), scored.hit_scores().range_over_ties(metric)
            rows.append((scored.id, scored.name, value, min(value, *ends), max(value, *ends)))
    table = pd.DataFrame(rows, columns=["run", "name", "value", "low", "high"])
    return table[table["high"] - table["low"] > 1e-9].reset_index(drop=True)
