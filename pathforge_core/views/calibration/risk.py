"""Can a binary classifier's score be read as a risk, and is it worth acting on?"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from pathforge_core.confidence.risks import Risks
from pathforge_core.figures.roc import decision_curves, risk_calibration
from pathforge_core.model.text import plural
from pathforge_core.runtime.cache import cached
from pathforge_core.tasks.classification.metrics.reliability import BRIER, ECE, NLL
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet, with_interval
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Table,
    Text,
    caution,
    sentences,
    view,
)
from pathforge_core.views.shared import cautions, readings
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun, stacked

_GROUPS = {"predicted": "Mean predicted risk", "observed": "Observed", **BOUNDS, "count": "n"}
_BENEFITS = {"threshold": "Threshold", "net_benefit": "Net benefit", "treat_all": "Treat all"}
_LOSSES = (ECE, NLL, BRIER)
_FITS = ("slope", "intercept")
_SUMMARY = {"mean_risk": "Mean predicted risk", "prevalence": "Prevalence"} | {
    f"{fit}{suffix}": f"Calibration {fit}{end}"
    for fit in _FITS
    for suffix, end in (("", ""), ("_low", " 95% low"), ("_high", " 95% high"))
}
_METHOD = (
    "The calibration slope is the coefficient of the risk's logit in a logistic regression, and is "
    "ideally 1. The intercept is that with the slope fixed at 1, and is ideally 0. The slope's CI "
    "is from a jackknife of patients, and the intercept's from a score test clustered by patient. "
    "The net benefit is the proportion of true positives, less that of false positives times the "
    "odds of the threshold."
)


class _Analysis(NamedTuple):
    groups: pd.DataFrame
    net_benefit: pd.DataFrame
    summary: pd.DataFrame


@view
def risk(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    yield from cautions.about_comparability(scored_runs := request.readable)
    by_run, refusals = cautions.try_each(scored_runs, _analysis)
    groups, benefits, summary = (
        stacked(dict(zip(by_run, tables, strict=True)))
        for tables in zip(*by_run.values(), strict=True)
    )
    classes = list(filter(None, (scored.summary.positive_class for scored in by_run)))
    positive = classes[0].name
    yield Text(_headline(summary, positive), "answer")
    yield from refusals
    if len({each.name for each in classes}) > 1:
        yield caution("These runs differ in their positive class. Choose one in the sidebar.")
    named = {"name": "Run"}
    calibration = Chart(
        "risk_calibration",
        risk_calibration(groups, request.colors, positive),
        Sheet.of("risk_calibration", groups, named | _GROUPS),
        caption=f"Observed proportion of {positive} against the mean predicted risk, in groups of "
        f"{plural(request.sample_noun)} with similar risks. Lines are 95% Agresti-Coull "
        "intervals for the effective number of patients.",
    )
    decision = Chart(
        "decision_curve",
        decision_curves(benefits, request.colors),
        Sheet.of("decision_curve", benefits, named | _BENEFITS),
        caption=f"Net benefit of treating those whose risk of {positive} is at least the "
        "threshold. A model helps where it is above treating all and treating none.",
    )
    yield Columns([[calibration], [decision]])
    intervals = {fit: (f"{fit}_low", f"{fit}_high") for fit in _FITS}
    titles = _SUMMARY | {metric.name: metric.title for metric in _LOSSES}
    yield Table(Sheet.of_runs("risk_summary", summary, titles, intervals=intervals))
    yield Text(
        sentences(
            _METHOD,
            *(metric.explanation for metric in _LOSSES),
            readings.score_source(request.first, request.k),
        )
    )
    yield Text(_METHOD, "method")
    yield from cautions.provenance(request)


@cached
def _analysis(scored: ScoredRun) -> _Analysis:
    risks = Risks.of(scored)
    summary = risks.summary() | {metric.name: scored.value(metric) for metric in _LOSSES}
    return _Analysis(risks.groups(), risks.net_benefit(), pd.DataFrame([summary]))


def _headline(summary: pd.DataFrame, positive: str) -> str:
    first = summary.iloc[0]
    fits = [
        f"{fit} is {with_interval(first[fit], first[f'{fit}_low'], first[f'{fit}_high'], 2)}"
        for fit in _FITS
        if not math.isnan(first[fit])
    ]
    return sentences(
        len(summary) > 1 and f"{first['name']}:",
        f"The mean predicted risk of {positive} is {first['mean_risk']:.1%}, and its prevalence "
        f"is {first['prevalence']:.1%}.",
        fits and f"The calibration {' and the '.join(fits)}.",
        math.isnan(first["slope"])
        and "No slope fits best, as no range of risks holds both classes.",
        first[["slope_low", "intercept_low"]].isna().sum() > first[list(_FITS)].isna().sum()
        and "One class has too few patients to bound a CI.",
    )
