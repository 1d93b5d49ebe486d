"""All runs in one ranked table, and summaries of it."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from pathforge_core.comparison.groups import ScoredRuns, group_letter, ranked, ranked_groups
from pathforge_core.model.metric import Metric
from pathforge_core.model.text import natural_key
from pathforge_core.workspace.naming import varying_settings
from pathforge_core.workspace.scored_run import ScoredRun

NOT_SET = "(not set)"


def leaderboard(
    scored_runs: Sequence[ScoredRun], metric: Metric, others: Sequence[Metric] = ()
) -> pd.DataFrame:
    """Rank each group of comparable runs by itself.

    Columns: run, name, group, rank, value, the settings that vary, ``others``, status.
    """
    groups = ranked_groups(scored_runs, metric)
    letters = {scored.run: group_letter(at) for at, group in enumerate(groups) for scored in group}
    order = ranked(scored_runs, metric)
    settings = varying_settings([scored.run for scored in scored_runs])
    table = pd.DataFrame(
        {
            "run": [scored.id for scored in order],
            "name": [scored.name for scored in order],
            "group": [letters.get(scored.run, "") for scored in order],
            "value": pd.array([scored.value(metric) for scored in order], "float64"),
            **{name: [scored.run.settings.get(name, "") for scored in order] for name in settings},
            **{column_of(other): [scored.value(other) for scored in order] for other in others},
            "status": [scored.summary.status for scored in order],
        }
    )
    # Rounding lets runs that differ only in the last bits of a sum share a rank.
    # Of trained models that are equal, the earlier comes first, as in PathForge's own table.
    method: Literal["min", "first"] = (
        "min" if all(e.task.has_samples for e in scored_runs) else "first"
    )
    ranks = table["value"].round(12).groupby(table["group"]).rank(method, metric.sign < 0)
    table.insert(3, "rank", ranks.astype("Int64"))
    return table


def column_of(metric: Metric) -> str:
    """Keep a metric's column apart from a setting of the same name."""
    return f"metric:{metric.key}"


def setting_values(scored_runs: Sequence[ScoredRun]) -> dict[str, list[str]]:
    """Return the values of each setting that varies."""
    return {
        name: sorted(
            {scored.run.settings.get(name, NOT_SET) for scored in scored_runs}, key=natural_key
        )
        for name in varying_settings([scored.run for scored in scored_runs])
    }


def filtered(
    scored_runs: Sequence[ScoredRun], wanted: Sequence[tuple[str, str]]
) -> list[ScoredRun]:
    """Keep the runs that have, for every setting named, one of its wanted values."""
    settings = dict(wanted)
    return [
        scored
        for scored in scored_runs
        if all((name, scored.run.settings.get(name, NOT_SET)) in wanted for name in settings)
    ]


def partner(settings: Sequence[str], rows: str) -> str:
    """Suggest a setting to cross with ``rows``: the last that is no method's parameter."""
    others = [name for name in settings if name != rows]
    return next((name for name in reversed(others) if "." not in name), others[0])


def curves(scored_runs: Sequence[ScoredRun], metric: Metric) -> pd.DataFrame:
    """Compute a metric at every cutoff that was saved. Columns: run, name, k, value."""
    rows = [
        (scored.id, scored.name, k, scored.value(metric.at(k, metric.average)))
        for scored in scored_runs
        for k in range(1, scored.summary.depth + 1)
    ]
    return pd.DataFrame(rows, columns=["run", "name", "k", "value"]).dropna()


def leaders(group: ScoredRuns, metric: Metric) -> pd.DataFrame:
    """Show whether the winner depends on how the metric is defined.

    There is one row for each metric that has a family, at this metric's cutoff and average.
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
