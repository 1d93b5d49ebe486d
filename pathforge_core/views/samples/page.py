"""Which samples go wrong, and what did each run make of them?"""

from collections.abc import Iterator

import pandas as pd

from pathforge_core.comparison.side_by_side import CHANGES, changed_samples
from pathforge_core.confidence.out_of_distribution import out_of_distribution_count
from pathforge_core.confidence.predicted_labels import (
    DecisionConfig,
    matching,
    mistakes_first,
    out_of_distribution_labels,
    predicted_labels,
)
from pathforge_core.model.text import count, plural
from pathforge_core.sources.retrieval import artifacts
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.views.blocks.choices import Pick
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Gallery,
    Pager,
    Photo,
    Row,
    Table,
    Text,
    TextInput,
    sentences,
    view,
)
from pathforge_core.views.samples.label_errors import label_errors
from pathforge_core.views.shared import cautions, gallery, threshold_text
from pathforge_core.views.shared.request import Request

_OUTCOMES = {"": "Any", "right": "Right", "wrong": "Wrong"}
_CHANGES = {
    "fixed": "Fixed by the first run",
    "broke": "Broken by the first run",
    "all-fail": "Wrong in all selected",
}
_RENDERINGS = {
    "vis_retrieval_results": "PathForge's picture of this query's hits",
    "vis_retrieval_representation": "PathForge's latest picture of the representation",
}
_OUT_OF_DISTRIBUTION = "unknown"
_PICTURES_PER_PAGE = 120


@view
def samples(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    yield from cautions.about_comparability(scored_runs := request.readable)
    first, choices, noun = request.first, request.choices, request.task.sample
    if "classes" in request.task.tabs and first.summary.is_recomputed:
        titles = {"all": f"All {plural(request.sample_noun)}", "errors": "Likely label errors"}
        yield (tab := choices.pick("View", "view", titles, style="tabs"))
        if tab.value == "errors":
            yield from label_errors(request)
            return
    picks: list[Block] = []
    against, decision_config = "", DecisionConfig(request.k)
    if not first.summary.is_recomputed and (named := first.run.hits(first.scope)):
        table = pd.DataFrame({"query": list(named.rows), "label": map(named.label_of, named.rows)})
    else:
        yield from request.decision_config.problems(scored_runs)
        decision_config, picks = request.decision_config, [request.stage]
        table, against = _filtered(request, picks)
    yield Row([*picks, TextInput("Id", "query", "All or part of it")])
    table = matching(table, query=choices.text("query"))
    size = max(2, min(8, _PICTURES_PER_PAGE // (request.k * len(scored_runs)))) if request.k else 24
    pager = Pager.linked(choices, len(table), size)
    yield Text(_headline(request, table), "answer")
    cards = gallery.cards(request, pager.of(table), decision_config)
    yield Gallery(cards)
    if len(zoomed := gallery.zoomed(request, table)):
        yield from gallery.closeup(request, gallery.cards(request, zoomed, decision_config))
    yield pager
    yield Text(
        sentences(
            picks and threshold_text.prediction_in_full(request),
            request.k and "A hit's score is the search method's own, which may be a distance.",
            len(scored_runs) > 1 and f"Filters follow the first run, {first.name}.",
            against,
        )
    )
    yield gallery.picture_hint(cards)
    yield Table(Sheet("queries", table, {"query": noun}), rows=0)
    yield from cautions.provenance(request)
    yield from _renderings(request, table["query"])


def _headline(request: Request, table: pd.DataFrame) -> str:
    size = count(len(table), noun := request.sample_noun)
    if table.empty:
        return f"No {noun} passes these filters. Set one back to Any, or clear the id."
    if not request.first.summary.is_recomputed:
        return f"{size}, without true labels."
    if request.choices.text("outcome") == _OUT_OF_DISTRIBUTION and out_of_distribution_count(
        request.first
    ):
        return f"{size} of no {request.task.label} that the model knows, the most confident first."
    who = f" in {request.first.name}" if len(request.readable) > 1 else ""
    if not (wrong := int((~table["correct"].astype(bool)).sum())):
        return f"{size}, and none is wrong{who}."
    return f"{size}, {wrong:,} wrong{who}. The most confident errors come first."


def _filtered(request: Request, picks: list[Block]) -> tuple[pd.DataFrame, str]:
    """Apply the link's filters, and add each to ``picks``. Also name any baseline."""
    first, decision_config, scored_runs = request.first, request.decision_config, request.readable

    def chosen(title: str, name: str, options: dict[str, str]) -> str:
        pick: Pick[str] = request.choices.pick(title, name, {"": "Any"} | options)
        picks.append(pick)
        return pick.value

    table = mistakes_first(predicted_labels(first, decision_config))
    labels = {name: name for name in first.samples().labels}
    label = (
        chosen(request.task.label.title(), "label", labels) if first.summary.is_recomputed else ""
    )
    none = decision_config.abstention(first)
    predicted = chosen("Predicted", "predicted", labels | {none: none})
    outcomes = _OUTCOMES | (_CHANGES if len(scored_runs) > 1 else {})
    outcomes |= (
        {_OUT_OF_DISTRIBUTION: "Out-of-distribution"} if first.samples().out_of_distribution else {}
    )
    outcome = chosen("Outcome", "outcome", outcomes) if first.summary.is_recomputed else ""
    if outcome == _OUT_OF_DISTRIBUTION:
        table, label = mistakes_first(out_of_distribution_labels(first, decision_config)), ""
    table = matching(table, label=label, predicted=predicted)
    if outcome not in CHANGES:
        return matching(table, outcome=outcome), ""
    rivals = {scored.id: scored for scored in scored_runs[1:]}
    baseline = rivals.get(
        request.choices.one("baseline", [first.id, *rivals], scored_runs[1].id), scored_runs[1]
    )
    decided = tuple(map(decision_config.applied, scored_runs))
    ids = changed_samples(decided, decision_config.k, decision_config.applied(baseline), outcome)
    against = f"It is compared with the baseline, {baseline.name}."
    if outcome == "all-fail":
        against = f"These are wrong in all {len(decided)} selected runs; others may get them right."
    return table[table["query"].isin(ids)], against


def _renderings(request: Request, ids: pd.Series) -> Iterator[Block]:
    run = request.first.run
    if (
        request.has_pictures
        and isinstance(run, RetrievalRun)
        and (drawn := artifacts.rendered(run, ids))
    ):
        yield Text("PathForge's own pictures", "heading")
        yield (sample := request.choices.pick("Slide", "sample", drawn))
        for folder, jpeg in artifacts.renderings(run, sample.value).items():
            yield Photo(jpeg, _RENDERINGS[folder])
