"""All runs in one ranked table, and summaries of it."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from pathforge_core.comparison.groups import group_letter, ranked, ranked_groups
from pathforge_core.model.metric import Metric
from pathforge_core.model.text import natural_key
from pathforge_core.workspace.entry import Entry
from pathforge_core.workspace.naming import varying_settings

NOT_SET = "(not set)"


def leaderboard(
    entries: Sequence[Entry], metric: Metric, others: Sequence[Metric] = ()
) -> pd.DataFrame:
    """Rank each group of comparable runs by itself.

    Columns: run, name, group, rank, value, the settings that vary, ``others``, status.
    """
    groups = ranked_groups(entries, metric)
    letters = {entry.run: group_letter(at) for at, group in enumerate(groups) for entry in group}
    order = ranked(entries, metric)
    settings = varying_settings([entry.run for entry in entries])
    table = pd.DataFrame(
        {
            "run": [entry.id for entry in order],
            "name": [entry.name for entry in order],
            "group": [letters.get(entry.run, "") for entry in order],
            "value": pd.array([entry.value(metric) for entry in order], "float64"),
            **{name: [entry.run.settings.get(name, "") for entry in order] for name in settings},
            **{column_of(other): [entry.value(other) for entry in order] for other in others},
            "status": [entry.summary.status for entry in order],
        }
    )
    # Rounding lets runs that differ only in the last bits of a sum share a rank.
    # Of trained models that are equal, the earlier comes first, as in PathForge's own table.
    method: Literal["min", "first"] = "min" if all(e.task.has_samples for e in entries) else "first"
    ranks = table["value"].round(12).groupby(table["group"]).rank(method, metric.sign < 0)
    table.insert(3, "rank", ranks.astype("Int64"))
    return table


def column_of(metric: Metric) -> str:
    """Keep a metric's column apart from a setting of the same name."""
    return f"metric:{metric.name}"


def setting_values(entries: Sequence[Entry]) -> dict[str, list[str]]:
    """Return the values of each setting that varies."""
    return {
        name: sorted({entry.run.settings.get(name, NOT_SET) for entry in entries}, key=natural_key)
        for name in varying_settings([entry.run for entry in entries])
    }


def filtered(entries: Sequence[Entry], wanted: Sequence[tuple[str, str]]) -> list[Entry]:
    """Keep the runs that have, for every setting named, one of its wanted values."""
    settings = dict(wanted)
    return [
        entry
        for entry in entries
        if all((name, entry.run.settings.get(name, NOT_SET)) in wanted for name in settings)
    ]


def partner(settings: Sequence[str], rows: str) -> str:
    """Suggest a setting to cross with ``rows``: the last that is no method's parameter."""
    others = [name for name in settings if name != rows]
    return next((name for name in reversed(others) if "." not in name), others[0])


def setting_grid(group: Sequence[Entry], metric: Metric, rows: str, columns: str) -> pd.DataFrame:
    """Summarise the runs for each pair of values. Columns: row, column, mean, best, runs."""
    table = pd.DataFrame(
        {
            "row": [entry.run.settings.get(rows, NOT_SET) for entry in group],
            "column": [entry.run.settings.get(columns, NOT_SET) for entry in group],
            "value": [entry.value(metric) for entry in group],
        }
    )
    cells = table.dropna().groupby(["row", "column"], as_index=False)["value"]
    return cells.agg(mean="mean", best="max" if metric.sign > 0 else "min", runs="size")


def curves(entries: Sequence[Entry], metric: Metric) -> pd.DataFrame:
    """Compute a metric at every cutoff that was saved. Columns: run, name, k, value."""
    rows = [
        (entry.id, entry.name, k, entry.value(metric.at(k, metric.average)))
        for entry in entries
        for k in range(1, entry.summary.depth + 1)
    ]
    return pd.DataFrame(rows, columns=["run", "name", "k", "value"]).dropna()
