"""Do the patients whom a model calls high-risk really fare worse?"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from pathforge_core.figures.survival import kaplan_meier_curves
from pathforge_core.model.text import count, plural
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.survival import FEWEST_FOR_CHI_SQUARED
from pathforge_core.tasks.survival.evaluation import POOLED_RISKS, SurvivalEvaluation
from pathforge_core.tasks.survival.risk_groups import RiskGroups, RiskSplit, has_cut_off
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet, p_text
from pathforge_core.views.blocks.view import Block, Chart, Table, Text, caution, sentences, view
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun

_SPLITS: dict[RiskSplit, str] = {"median": "Median", "tertiles": "Tertiles"}
_OWN_SPLIT: dict[RiskSplit, str] = {"cut-off": "Own cut-off"}
_DIVIDED_AT = {
    "median": "the median risk",
    "tertiles": "the tertiles of the risk",
    "cut-off": "the cut-off that the run's file gives",
}
_METHOD = (
    "Curves are Kaplan-Meier estimates with pointwise 95% confidence bands (beta product "
    "procedure), and ticks mark censoring. Hazard ratios are from a Cox model, against the lowest "
    "group."
)


class _Analysis(NamedTuple):
    groups: RiskGroups
    curves: pd.DataFrame
    hazard_ratios: pd.DataFrame
    log_rank_p: float


@view
def kaplan_meier(request: Request) -> Iterator[Block]:
    for block in cautions.about_selection(request):
        if getattr(block, "code", "") != POOLED_RISKS.code:  # The groups do not pool risks.
            yield block
    first = request.first
    splits = _SPLITS | (_OWN_SPLIT if has_cut_off(_evaluation(first)) else {})
    yield (split := request.choices.pick("Risk groups", "risk_groups", splits, style="tabs"))
    groups, curves, ratios, p = _analysis(first, split.value)
    unit = first.evaluate().samples.units()[1]
    noun = first.sample_noun if unit == "sample" else "patient"
    yield Text(_headline(first.name, ratios, p, noun), "answer")
    if groups.in_several_folds:
        who = count(groups.in_several_folds, noun)
        yield caution(f"{who} in several folds are counted once, in the group of their first fold.")
    time_title = first.summary.resolved_columns.first("time")
    titles = {"group": "Group", "time": "Time", "survival": "Survival", **BOUNDS}
    data = Sheet.of("kaplan_meier", curves, titles | {"censored": "Censored"})
    figure = kaplan_meier_curves(curves, groups.at_risk(), time_title)
    caption = sentences(
        "Survival by predicted risk.", _grouping(groups, split.value, noun), _METHOD
    )
    yield Chart("kaplan_meier", figure, data, caption=caption)
    titles = {"group": "Group", "patients": plural(noun).title(), "events": "Events"}
    titles |= {"hazard_ratio": "Hazard ratio", **BOUNDS}
    intervals = {"hazard_ratio": ("low", "high")}
    yield Table(Sheet.of("hazard_ratios", ratios, titles, intervals=intervals, decimals=2))
    is_small = ratios["patients"].min() < FEWEST_FOR_CHI_SQUARED
    test = "the log-rank test, with p from permutations," if is_small else "the log-rank test"
    yield Text(f"Risk groups are compared by {test} and a Cox model.", "method")
    yield from cautions.provenance(request)


def _grouping(groups: RiskGroups, split: RiskSplit, noun: str) -> str:
    within = f", within each of the {groups.fold_count} folds" if groups.fold_count > 1 else ""
    return sentences(
        f"{plural(noun).title()} are divided at {_DIVIDED_AT[split]}{within}.",
        within and "The groups are then pooled, as the folds' risks share no scale.",
        groups.sample_count > len(groups.patients) + groups.in_several_folds
        and "A patient's risk is the mean over their samples.",
    )


def _evaluation(scored: ScoredRun) -> SurvivalEvaluation:
    evaluation = scored.evaluate()
    assert isinstance(evaluation, SurvivalEvaluation)
    return evaluation


@cached
def _analysis(scored: ScoredRun, split: RiskSplit) -> _Analysis:
    groups = RiskGroups.of(_evaluation(scored), split)
    return _Analysis(groups, groups.curves(), groups.hazard_ratios(), groups.log_rank_p())


def _headline(name: str, ratios: pd.DataFrame, p: float, noun: str) -> str:
    lowest, highest = ratios.iloc[0], ratios.iloc[-1]
    test = "there is no log-rank test" if math.isnan(p) else f"log-rank {p_text(p)}"
    if math.isnan(highest["hazard_ratio"]):
        return (
            f"For {name}, there is no finite hazard ratio, as one group has no event while the "
            f"other is still followed; {test}."
        )
    return (
        f"For {name}, {plural(noun)} at {highest['group'].lower()} have a hazard ratio of "
        f"{highest['hazard_ratio']:.2f} against those at {lowest['group'].lower()} (95% CI "
        f"{highest['low']:.2f} to {highest['high']:.2f}; {test})."
    )
