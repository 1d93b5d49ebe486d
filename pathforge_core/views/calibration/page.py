"""Can the confidence be trusted, and at which temperature?"""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from pathforge_core.confidence.calibration import (
    Calibration,
    calibration_of,
    illustration,
    nll_curve,
)
from pathforge_core.confidence.out_of_distribution import (
    out_of_distribution_count,
    out_of_distribution_of,
)
from pathforge_core.confidence.predicted_labels import (
    DecisionConfig,
    matching,
    mistakes_first,
    predicted_labels,
)
from pathforge_core.confidence.split import HIGHEST_TEMPERATURE, LOWEST_TEMPERATURE
from pathforge_core.confidence.sweeps import RULES
from pathforge_core.figures.acceptance import confidence_histogram
from pathforge_core.figures.calibration import (
    logit_bars,
    nll_curves,
    reliability_diagram,
    softmax_curves,
)
from pathforge_core.model.decisions import ABSTAIN
from pathforge_core.model.text import count, plural
from pathforge_core.tasks.classification.metrics.reliability import BRIER, ECE, NLL
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Link,
    Slot,
    Tab,
    Table,
    Tabs,
    Text,
    TextInput,
    caution,
    sentences,
    view,
)
from pathforge_core.views.shared import cautions, readings
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.threshold_links import at_temperature, split_pick
from pathforge_core.views.shared.threshold_text import (
    STAGE_TITLES,
    rule_name,
    scored_noun,
    vote_outcome,
)
from pathforge_core.workspace.scored_run import ScoredRun, stacked

#: The softmax bases 1.75, 1.3 and 1.1 that plankton pipelines use, as temperatures.
_ILLUSTRATED = [1.0, 1.79, 3.81, 10.49]
_TITLES = {"stage": "Scaling", "temperature": "T", "ece": "ECE", "nll": "NLL", "brier": "Brier"}
_OUT_OF_DISTRIBUTION_TITLES = {
    "temperature": "T",
    "auroc": "AUROC",
    "confidence_known": "Confidence, known",
    "confidence_unknown": "Confidence, unknown",
    "rejected_known": "Rejected, known",
    "rejected_unknown": "Rejected, unknown",
}


@view
def calibration(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    yield from cautions.about_comparability(scored_runs := request.readable)
    choices, first, k = request.choices, request.first, request.k
    holdout = split_pick(choices).value == "holdout"

    def measure(scored: ScoredRun, temperature: float | None = None) -> Calibration:
        result = calibration_of(scored, k, holdout, temperature)
        is_by_majority = k and request.vote.value == "before"
        return result.among(scored.samples().decisions(k)) if is_by_majority else result

    fitted = measure(first)
    has_scores = fitted.split.score.scores is not None
    by_hand = choices.number("t", LOWEST_TEMPERATURE, HIGHEST_TEMPERATURE) if has_scores else None
    by_run, refusals = cautions.try_each(scored_runs, lambda scored: measure(scored, by_hand))
    name = len(scored_runs) > 1 and f"{first.name}:"
    yield Text(sentences(name, _headline(request, fitted)), "answer")
    yield from refusals
    warnings = ((scored, caution(each.caution)) for scored, each in by_run.items() if each.caution)
    yield from cautions.one_per_kind(warnings, len(scored_runs))
    temperature = by_hand or fitted.fit.usable
    shown = _Calibrations(request, by_run, holdout, temperature if has_scores else None)
    tabs = {"reliability": Tab("Reliability", shown.reliability, is_reported=True)}
    if has_scores:
        tabs |= {
            "nll": Tab("NLL against T", shown.nll),
            "sample": Tab("One sample", shown.sample),
        }
    if out_of_distribution_count(first):
        tabs["unknown"] = Tab("Out-of-distribution", shown.unknown)
    slider = [Slot("temperature", (temperature, fitted.fit.usable))] if has_scores else []
    yield Tabs.of(choices, tabs, *slider)
    yield Text(
        sentences(readings.score_source(first, k), has_scores and fitted.split.description),
        "detail",
    )
    table = stacked({scored: each.table() for scored, each in by_run.items()})
    table["stage"] = table["stage"].map(STAGE_TITLES)
    yield Table(Sheet.of_runs("calibration", table, _TITLES, decimals=4))
    if has_scores and temperature != 1:
        changes = at_temperature(
            first, request.threshold_config, f"{by_hand:.4g}" if by_hand else "fitted"
        )
        yield Link("thresholds", changes, "Choose thresholds at this temperature")
    undecided = k and "A query that the vote does not decide counts in NLL and Brier, not in ECE."
    yield Text(sentences(ECE.explanation, NLL.explanation, BRIER.explanation, undecided), "detail")
    if has_scores:
        yield Text("The fitted temperature minimises the negative log-likelihood (NLL).", "method")
    yield from cautions.provenance(request)


def _headline(request: Request, fitted: Calibration) -> str:
    before = fitted.stages["before"].decisions
    if not len((made := before.take(before.predicted != ABSTAIN)).truth):
        return "The run makes no prediction."
    confidence = f"{made.confidence.mean():.1%}"
    noun = scored_noun(fitted.split, request.sample_noun)
    where = f" on {count(len(before.truth), noun)}" if fitted.split.is_holdout else ""
    opening = f"Mean confidence is {confidence} and accuracy {made.precision:.1%}{where}."
    if request.k:
        outcome = vote_outcome(rule_name(request, request.vote), before, noun)
        opening = f"{outcome}, at a mean confidence of {confidence}."
    return sentences(
        opening,
        not fitted.fit.reason and f"The fitted temperature is {fitted.fit.temperature:.3f}.",
    )


@dataclass(frozen=True, slots=True, eq=False)
class _Calibrations:
    request: Request
    by_run: dict[ScoredRun, Calibration]
    holdout: bool
    #: None where the first run has no scores to scale.
    temperature: float | None

    def reliability(self) -> Iterator[Block]:
        def column(stage: str) -> list[Block]:
            stages = (
                (scored, each.stages[stage])
                for scored, each in self.by_run.items()
                if stage in each.stages
            )
            if not (tables := {scored: calibrated.reliability() for scored, calibrated in stages}):
                return []
            figure = reliability_diagram(stacked(tables), colors=self.request.colors)
            return [
                Text(f"{STAGE_TITLES[stage]} scaling", "heading"),
                Chart(f"reliability_{stage}", figure),
            ]

        yield Columns([column("before"), column("after")])

    def nll(self) -> Iterator[Block]:
        k = self.request.k
        curves, refusals = cautions.try_each(
            list(self.by_run), lambda scored: nll_curve(scored, k, self.holdout)
        )
        yield from refusals
        yield Chart("nll", nll_curves(stacked(curves), self.request.colors))
        yield Text("Computed on the rows that were fitted on, or on a sample of very many.")

    def sample(self) -> Iterator[Block]:
        first, k = self.request.first, self.request.k
        yield TextInput("Id", "query", "The most confident error")
        wanted = self.request.choices.text("query")
        matches = mistakes_first(matching(predicted_labels(first, DecisionConfig(k)), query=wanted))
        if matches.empty:
            yield caution("No id matches.", "note")
            return
        yield Text(f"{matches['query'].iloc[0]} is labelled {matches['label'].iloc[0]}.", "lead")
        temperatures = [*_ILLUSTRATED, self.temperature or 1]
        table = illustration(
            first.evaluate().categorical().predict(k), matches.index[0], temperatures
        )
        figures = {
            "logits": logit_bars(table),
            "softmax": softmax_curves(table, "probability", "Probability"),
            "cumulative": softmax_curves(table, "cumulative", "Cumulative probability"),
        }
        yield Columns([[Chart(name, figure)] for name, figure in figures.items()])

    def unknown(self) -> Iterator[Block]:
        configs = [linked := self.request.threshold_config]
        if self.temperature and linked.rule in RULES:
            configs.append(linked._replace(overrides=(), temperature=self.temperature))
        results = (out_of_distribution_of(self.request.first, config) for config in configs)
        detections = list(filter(None, results))
        columns: list[list[Block]] = []
        for number, each in enumerate(detections):
            known, unknown = each.known.confidence, each.unknown.confidence
            spread = confidence_histogram({"Known classes": known, "Out-of-distribution": unknown})
            heading = Text(f"T = {each.temperature:.3g}", "heading")
            columns.append([heading, Chart(f"outsiders_{number}", spread)])
        yield Columns(columns)
        table = pd.DataFrame(each.summary() for each in detections)
        yield Table(Sheet.of("out_of_distribution", table, _OUT_OF_DISTRIBUTION_TITLES))
        changes = {"outcome": "unknown", **dict.fromkeys(("label", "predicted", "query"))}
        yield Link("queries", changes, f"List these {plural(self.request.sample_noun)}")
        yield Text(
            "AUROC measures how well confidence separates known from unknown classes. "
            "Rejections follow the rule on the Thresholds page, refitted at each temperature."
        )
