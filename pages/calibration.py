"""Can the confidence be trusted, and at which temperature?"""

import streamlit as st

from pathforge_core.confidence import outsiders
from pathforge_core.confidence.calibration import calibration_of, illustration, nll_curve
from pathforge_core.confidence.split import HIGHEST_TEMPERATURE, LOWEST_TEMPERATURE
from pathforge_core.confidence.sweeps import RULES
from pathforge_core.confidence.verdicts import Judge, matching, mistakes_first, verdicts
from pathforge_core.figures.acceptance import confidence_histogram
from pathforge_core.figures.calibration import (
    logit_bars,
    nll_curves,
    reliability_diagram,
    softmax_curves,
)
from pathforge_core.model.metric import Metric
from pathforge_core.views.sheets import calibration_sheet, outsider_sheet
from pathforge_core.workspace.entry import stacked
from pathforge_dashboard.widgets import controls, plans, show, text, url, view

#: The softmax bases 1.75, 1.3 and 1.1 that plankton pipelines use, as temperatures.
ILLUSTRATED = [1.0, 1.79, 3.81, 10.49]

shown = view.current()
answer = st.container()
with controls.row():
    k = controls.cutoff(shown)
    entries = controls.runs(shown, controls.linked_metric(shown, k))
    first = entries[0]
    holdout = plans.holdout(first)
controls.run_problems(entries)
with st.spinner("Fitting the temperature..."):
    own = calibration_of(first, k, holdout, None)
    has_scores = own.split.score.scores is not None
    by_hand = url.read_number("t", LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE) if has_scores else None
    every = controls.for_each(entries, lambda entry: calibration_of(entry, k, holdout, by_hand))
temperature = by_hand or own.fit.usable
with answer:
    text.lead(f"{first.name}: {own.headline()}" if len(entries) > 1 else own.headline())
text.caption(f"{controls.score_source(first, k)} {own.split.description if has_scores else ''}")
for entry, calibration in every.items():
    if calibration.caution:
        text.warning(
            f"{entry.name}: {calibration.caution}" if len(every) > 1 else calibration.caution
        )


def reliability() -> None:
    for column, stage in zip(st.columns(2), ("Before", "After"), strict=True):
        tables = {
            e: each.stages[stage].reliability() for e, each in every.items() if stage in each.stages
        }
        if tables:
            with column:
                st.subheader(stage, anchor=False)
                show.figure(f"reliability_{stage.lower()}", reliability_diagram(stacked(tables)))


def nll() -> None:
    curves = controls.for_each(entries, lambda entry: nll_curve(entry, k, holdout))
    show.figure("nll", nll_curves(stacked(curves)))
    text.caption("On the rows that were fitted, or an even sample of a very large file's.")


def sample() -> None:
    wanted = url.typed("Id", "query", placeholder="The most confident mistake", width=360)
    found = mistakes_first(matching(verdicts(first, Judge(k)), query=wanted))
    if found.empty:
        text.message("No id matches.")
        return
    text.lead(f"{found['query'].iloc[0]} is {found['label'].iloc[0]}.")
    table = illustration(first.evaluate().forecast(k), found.index[0], [*ILLUSTRATED, temperature])
    figures = {
        "logits": logit_bars(table),
        "softmax": softmax_curves(table, "probability", "Probability"),
        "cumulative": softmax_curves(table, "cumulative", "Cumulative probability"),
    }
    for column, (name, figure) in zip(st.columns(3), figures.items(), strict=True):
        with column:
            show.figure(name, figure)


def unknown() -> None:
    plan = plans.linked_plan(first)
    scaled = plan.on(False)._replace(temperature=temperature)
    both = [plan, scaled] if has_scores and plan.rule in RULES else [plan]
    for turn, (column, each) in enumerate(zip(st.columns(len(both)), both, strict=True)):
        if found := outsiders.outsiders_of(first, each):
            with column:
                st.subheader(f"T = {found.temperature:.3g}", anchor=False)
                show.figure(f"outsiders_{turn}", confidence_histogram(found.confidences()))
    show.table(outsider_sheet(outsiders.outsider_table(first, both)))
    text.caption(
        "AUROC is the chance that a known sample gets more confidence than an unknown one. "
        "Rejections follow the rule on the Thresholds page, fitted anew at each temperature."
    )


parts = {"reliability": "Reliability"}
parts |= {"nll": "NLL against T", "sample": "One sample"} if has_scores else {}
parts |= {"unknown": "Out-of-distribution"} if outsiders.outsider_count(first) else {}
with controls.row():
    part = url.views(**parts)
    if has_scores:
        reach = (min(0.1, temperature), max(5.0, 2 * own.fit.usable, temperature))
        state = url.bound("t", temperature, lambda value: f"{value:.4g}")
        st.slider("Temperature", *reach, step=0.01, width=360, **state)
        st.button("Use the fitted one", disabled=not by_hand, on_click=lambda: url.update(t=None))
{"reliability": reliability, "nll": nll, "sample": sample, "unknown": unknown}[part]()
show.table(calibration_sheet(stacked({entry: each.table() for entry, each in every.items()})))
if has_scores and temperature != 1:
    at = f"{by_hand:.4g}" if by_hand else "fitted"
    changes = plans.at_temperature(first, plans.linked_plan(first), at)
    show.link("thresholds", "Choose thresholds at this temperature", **changes)
controls.explain(Metric("ece"), Metric("nll"), Metric("brier"))
