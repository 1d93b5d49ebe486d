"""Whether the winner depends on how a metric is defined."""

import pandas as pd

from pathforge_core.comparison.groups import Group
from pathforge_core.model.metric import Metric


def leaders(group: Group, metric: Metric) -> pd.DataFrame:
    """One row for each metric that has a family, at this metric's cutoff and average.

    ``group`` is ranked by ``metric``. Columns: metric, family, name and value (of its leader),
    rank (by it, of the group's leader), and leaders (the places of all that share the top value).
    """
    task, rows = group[0].task, []
    related = sorted((m for m in task.metrics.values() if m.family), key=lambda m: m.family)
    for other in (task.sibling(metric, each.name) for each in related):
        values = pd.Series([scored.value(other) for scored in group])
        if values.notna().all():
            rank = 1 + int((values > values[0] + 1e-12).sum())
            best = group[0 if rank == 1 else int(values.idxmax())]
            top = set(values.index[values >= values.max() - 1e-12])
            rows.append((other, other.family, best.name, values.max(), rank, top))
    return pd.DataFrame(rows, columns=["metric", "family", "name", "value", "rank", "leaders"])
