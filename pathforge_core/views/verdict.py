"""The sentence that says whether a run beats the baseline. It never contradicts the ranking."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pathforge_core.comparison.estimates import DIFFERENCES, LEAST_P
from pathforge_core.comparison.groups import Group
from pathforge_core.model.metric import Metric
from pathforge_core.model.text import count
from pathforge_core.views.request import Request
from pathforge_core.views.runs import ranking_estimates
from pathforge_core.views.view import sentences

SIGNIFICANT = 0.05
RELATIONS = {1: "is ahead of", 0: "cannot be told from", -1: "is behind"}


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
) -> tuple[str, str]:
    """Put ``estimates`` into words, and say why if p alone would tell otherwise.

    Their first row is the baseline.
    """
    baseline, others, heading = table["name"].iloc[0], table.iloc[1:], metric.full_heading
    if others["p"].isna().all():
        return "These data are too few to test a difference.", ""
    if (others[DIFFERENCES[:3]].abs() < 1e-12).all(axis=None):
        return f"These runs have identical {heading}, in every resample too.", ""
    row = others.iloc[0]
    if ranking is None:
        found = f"{row['name']} less {baseline} in {heading}: {_figures(row)}."
        waiting = "The verdict waits for the ranking of all runs."
        return sentences(found * (len(others) == 1), waiting), ""
    by_test, (said, ranked) = others["p"] < SIGNIFICANT, ranking
    apart = pd.Series(map(said.get, others["run"], by_test), others.index, bool)
    # 1 is ahead of the baseline, -1 behind it, and 0 cannot be told from it.
    sides = apart * np.sign(metric.sign * others["difference"])
    if len(others) == 1:
        relation = RELATIONS[sides.iloc[0]]
        found = f"{row['name']} {relation} {baseline} in {heading}: {_figures(row)}."
    else:
        clauses = (
            f"{RELATIONS[-side]} {_listed(names)}"
            for side in (-1, 0, 1)
            if (names := list(others["name"][sides == side]))
        )
        found = f"In {heading}, {baseline} {'; it '.join(clauses)}."
    if (by_test & ~apart).any():
        return found, (
            f"A p under 0.05 is not enough here: the best of {count(ranked, 'run')} is "
            "among these, and the ranking allows for its having been picked."
        )
    close = "That is the ranking's verdict, and a close one: p alone is over 0.05."
    return found, close * bool((apart & ~by_test).any())


def interval_text(low: float, high: float, sign: str = "") -> str:
    return "" if math.isnan(low) else f"[{low:{sign}z.3f}, {high:{sign}z.3f}]"


def p_text(row: Any) -> str:
    relation = "≤" if row["p"] <= LEAST_P[row["test"]] else "="
    return "" if math.isnan(row["p"]) else f"p {relation} {row['p']:.2g}"


def _figures(row: Any) -> str:
    interval = interval_text(row["difference_low"], row["difference_high"], sign="+")
    return f"{row['difference']:+z.3f} {interval}, {p_text(row)}"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
