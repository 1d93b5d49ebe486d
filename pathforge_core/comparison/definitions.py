"""Whether the winner depends on how a metric is defined."""

from collections.abc import Sequence

import pandas as pd

from pathforge_core.model.metric import Metric
from pathforge_core.workspace.entry import Entry, best_first

#: Metrics that different papers report under one name, or for one purpose.
FAMILIES = (("map", "map_lenient", "map_trec"), ("mmv", "plurality"), ("hit", "mrr"))


def alternatives(metric: Metric) -> list[Metric]:
    """Return every metric of ``FAMILIES``, at this metric's cutoff and average."""
    return [metric.sibling(name) for family in FAMILIES for name in family] if metric.k else []


def leaders(group: Sequence[Entry], metric: Metric) -> pd.DataFrame:
    """One row for each definition.

    Columns: metric, meaning, name and value (of its leader), and rank (by it, of the run that
    leads by ``metric``).
    """
    rows, own = [], best_first(group, metric)[0]
    for other in alternatives(metric):
        values = pd.Series(
            {entry: entry.card.known(other) for entry in group}.values(), dtype=float
        )
        if values.notna().all():
            rank = 1 + int((values > own.card.known(other) + 1e-12).sum())
            best = own if rank == 1 else group[int(values.idxmax())]
            rows.append((other.title, other.meaning, best.name, values.max(), rank))
    return pd.DataFrame(rows, columns=["metric", "meaning", "name", "value", "rank"])


def leader_caution(group: Sequence[Entry], metric: Metric) -> str:
    """Say if another definition of this metric has another leader; blank if not."""
    family = next((family for family in FAMILIES if metric.name in family), ())
    if not family or not metric.k:
        return ""
    table = leaders(group, metric)
    rivals = table[table["metric"].isin([metric.sibling(name).title for name in family])]
    found = [
        f"by {row.metric}, {row.name} leads and this leader is number {row.rank}"
        for row in rivals[rivals["rank"] > 1].itertuples()
    ]
    return f"The definition changes the leader: {'; '.join(found)}." if found else ""
