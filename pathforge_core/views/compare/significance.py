"""The sentences that say whether runs differ significantly from the baseline."""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd

from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.comparison.standings import DIFFERENCES
from pathforge_core.model.metric import Metric
from pathforge_core.stats.resampling import SIGNIFICANCE_LEVEL
from pathforge_core.views.blocks.sheet import p_text
from pathforge_core.views.blocks.view import join_names
from pathforge_core.views.runs.page import ranking_estimates
from pathforge_core.views.shared.request import Request

#: By the result of ``significant_sides``.
RELATIONS = {
    1: "is significantly better than",
    0: "is not significantly different from",
    -1: "is significantly worse than",
}


def significant_sides(table: pd.DataFrame, metric: Metric) -> pd.Series:
    """Give 1 to a row that is significantly better than the baseline, -1 if worse, and else 0."""
    return np.sign(metric.sign * table["difference"]).where(table["p"] < SIGNIFICANCE_LEVEL, 0)


def comparison_headline(
    table: pd.DataFrame, metric: Metric, heading: str = "", tied: Collection[str] = ()
) -> str:
    """Put the result of ``against_first`` into words. The first row is the baseline.

    The runs in ``tied`` count as not different from it, whatever their own p.
    """
    baseline, others = table["name"].iloc[0], table.iloc[1:]
    heading = heading or metric.full_heading
    if others["p"].isna().all():
        return "There are too few data to test a difference."
    if (others[DIFFERENCES[:3]].abs() < 1e-12).all(axis=None):
        return f"These runs have identical {heading}, as they make the same predictions."
    if (others["difference"].abs() < 1e-12).all():
        ends = interval_text(others["difference_low"].min(), others["difference_high"].max(), "+")
        return f"These runs have identical {heading}. The 95% CI of a difference is {ends}."
    sides = significant_sides(others, metric).mask(others["run"].isin(tied), 0)
    if len(others) == 1:
        row = others.iloc[0]
        result = difference_text(*row[DIFFERENCES[:3]]) + ("" if tied else f", {p_text(row['p'])}")
        return f"{row['name']} {RELATIONS[sides.iloc[0]]} {baseline} in {heading}: {result}."
    clauses = (
        f"{RELATIONS[-side]} {join_names(names)}"
        for side in (-1, 0, 1)
        if (names := list(others["name"][sides == side]))
    )
    return f"In {heading}, {baseline} {'; it '.join(clauses)}."


def after_correction(low: pd.Series, high: pd.Series, p: pd.Series) -> str:
    """Say why an interval can exclude 0 though its corrected p is not significant, if one does."""
    if not (((low > 0) | (high < 0)) & (p >= SIGNIFICANCE_LEVEL)).any():
        return ""
    return f"The p-values are corrected for {p.count():,} comparisons, and the CIs are not."


def tied_by_selection(
    request: Request, paired: ScoredRuns, table: pd.DataFrame
) -> tuple[set[str], str]:
    """Find the runs that differ from the baseline here but not in the ranking, and say why.

    The ranking allows for the selection of its best run, so this happens only if that run is one of
    the pair. The first run is the baseline.
    """
    ids = [scored.id for scored in paired]
    separated = set(table["run"][table["p"] < SIGNIFICANCE_LEVEL])
    for group in request.groups:
        if separated and (leader := group[0].id) in ids and (result := ranking_estimates(request)):
            ranking = result.table[result.table["run"].isin([scored.id for scored in group])]
            tied = set(ranking["run"][ranking["tied_with_best"].fillna(False)])
            if found := tied_with_baseline(ids[0], leader, separated, tied):
                return found, allowing_for_selection(f"{len(group):,} runs")
    return set(), ""


def tied_with_baseline(baseline: str, best: str, separated: set[str], tied: set[str]) -> set[str]:
    """Return those of the ``separated`` that a tie with the best puts level with the baseline."""
    if best == baseline:
        return separated & tied
    return separated & {best} if baseline in tied else set()


def allowing_for_selection(candidates: str) -> str:
    return (
        "Alone, the gap is significant, but not after allowing for picking the best of "
        f"{candidates}."
    )


def difference_text(difference: float, low: float, high: float) -> str:
    return f"{difference:+z.3f} (95% CI {low:+z.3f} to {high:+z.3f})"


def interval_text(low: float, high: float, sign: str = "") -> str:
    return "" if math.isnan(low) else f"[{low:{sign}z.3f}, {high:{sign}z.3f}]"
