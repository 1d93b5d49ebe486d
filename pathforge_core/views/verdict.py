"""The sentence that says whether a run beats the baseline. It never contradicts the ranking."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pathforge_core.comparison.estimates import DIFFERENCES, LEAST_P
from pathforge_core.comparison.groups import Group
from pathforge_core.model.metric import Metric
from pathforge_core.model.text import count
from pathforge_core.views.request import Request
from pathforge_core.views.runs import ranking_estimates
from pathforge_core.views.view import sentences

_SIGNIFICANT = 0.05


def ranking_says(request: Request, paired: Group) -> tuple[dict[str, bool], int] | None:
    """Say which runs the ranking tells from the baseline, which is the first, and among how many.

    It speaks only of pairs that hold its leader. None is "not known yet".
    """
    if not request.is_complete:
        return None
    ids = [entry.id for entry in paired]
    for at, group in enumerate(request.groups):
        if (leader := group[0].id) in ids and {entry.id for entry in group} >= set(ids):
            if (found := ranking_estimates(request)) is None:
                return None
            if isinstance(table := found[at], pd.DataFrame):
                apart = ~table.set_index("run")["tied_with_best"].dropna()
                rivals = {id: id for id in ids[1:]} if leader == ids[0] else {leader: ids[0]}
                said = {id: bool(apart[rival]) for id, rival in rivals.items() if rival in apart}
                return said, len(group)
    return {}, 0


def verdict(
    table: pd.DataFrame, metric: Metric, ranking: tuple[Mapping[str, bool], int] | None
) -> str:
    """Put ``estimates`` into words. Their first row is the baseline."""
    others, heading = table.iloc[1:], metric.full_heading
    if others["p"].isna().all():
        return "These data are too few to test a difference."
    if (others[DIFFERENCES[:3]].abs() < 1e-12).all(axis=None):
        return f"These runs have identical {heading}, in every resample too."
    row = others.iloc[0]
    if ranking is None:
        found = f"{row['name']} less the baseline in {heading}: {_figures(row)}."
        return sentences(
            found * (len(others) == 1), "The verdict waits for the ranking of all runs."
        )
    by_test, (said, ranked) = others["p"] < _SIGNIFICANT, ranking
    apart = pd.Series(map(said.get, others["run"], by_test), others.index, bool)
    better = int((apart & (metric.sign * others["difference"] > 0)).sum())
    if len(others) > 1:
        found = (
            f"In {heading}, against the baseline: {better} better, "
            f"{apart.sum() - better} worse, {(~apart).sum()} not told apart."
        )
    else:
        relation = "beats" if better else "falls behind" if apart.all() else "cannot be told from"
        found = f"{row['name']} {relation} the baseline in {heading}: {_figures(row)}."
    if (by_test & ~apart).any():
        return (
            f"{found} A p under 0.05 is not enough here: the best of {count(ranked, 'run')} is "
            "among these, and the ranking allows for its having been picked."
        )
    close = "That is the ranking's verdict, and a close one: p alone is over 0.05."
    return sentences(found, close * bool((apart & ~by_test).any()))


def _figures(row: Any) -> str:
    relation = "≤" if row["p"] <= LEAST_P[row["test"]] else "="
    return (
        f"{row['difference']:+.3f} [{row['difference_low']:+.3f}, {row['difference_high']:+.3f}], "
        f"p {relation} {row['p']:.2g}"
    )
