"""Which samples go wrong, and what did each run make of them?"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pathforge_core.comparison.one_sample import in_one_run
from pathforge_core.confidence.out_of_distribution import out_of_distribution_count
from pathforge_core.formats.migrations import first_on_page
from pathforge_core.model.text import count, plural
from pathforge_core.sources.retrieval import artifacts
from pathforge_core.sources.retrieval.run import RetrievalRun
from pathforge_core.views.blocks.choices import Pick
from pathforge_core.views.blocks.gallery import Cards
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Download,
    Link,
    Photo,
    Row,
    Text,
    sentences,
    view,
)
from pathforge_core.views.samples.label_errors import label_errors
from pathforge_core.views.samples.menus import OUT_OF_DISTRIBUTION, all_cards
from pathforge_core.views.shared import cautions, threshold_text
from pathforge_core.views.shared.gallery import CardSpec, gallery, note_pick
from pathforge_core.views.shared.picks import stage_picks
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import ScoredRun

_RENDERINGS = {
    "vis_retrieval_results": "PathForge's picture of this query's hits",
    "vis_retrieval_representation": "PathForge's latest picture of the representation",
}


@view
def samples(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    yield from cautions.about_comparability(scored_runs := request.readable)
    first, choices, task = request.first, request.choices, request.task
    tabs: list[Block] = []
    if task.has_classes and first.summary.is_recomputed:
        titles = {"all": f"All {plural(request.sample_noun)}", "errors": "Likely label errors"}
        tabs.append(tab := choices.pick("View", "view", titles, style="tabs"))
        if tab.value == "errors":
            yield from label_errors(request, tab)
            return
    spec, baseline = CardSpec.of(request), _baseline(request)
    yield from spec.decision_config.problems(scored_runs)
    table, cards = all_cards(spec, baseline)
    table = table.iloc[rows := cards.matching(choices)]
    as_a_hit = _as_a_hit(request, spec)
    yield Text(sentences(_headline(request, table, len(cards.cards)), as_a_hit), "answer")
    download = Download(
        "queries",
        lambda: Sheet("queries", _with_hits(table, cards.only(rows)), {"query": task.sample}),
    )
    to_slide = Link("slide", {"sample": choices.text("query").strip()}, "See who retrieves it")
    yield Row([*tabs, *([to_slide] if as_a_hit else []), download])
    start = first_on_page(choices.text("page"), request.k, len(scored_runs))
    yield from gallery(request, "samples", cards, layout="browse", start=start)
    yield Text(
        sentences(
            threshold_text.prediction_in_full(request) if cards.filters else task.error_meaning,
            request.k and _about_scores(cards),
            len(scored_runs) > 1 and f"Filters follow the first run, {first.name}.",
            baseline
            and choices.text("outcome") in ("fixed", "broke")
            and f"It is compared with the baseline, {baseline.name}.",
        ),
        "detail",
    )
    yield from cautions.provenance(request)
    yield from _renderings(request, table["query"])


def card_picks(request: Request) -> list[Pick[Any]]:
    """Return the controls that change what the cards hold, where there is a choice."""
    stages = stage_picks(request) if request.first.summary.status != "saved" else []
    return [pick for pick in (*stages, note_pick(request)) if len(pick.options) > 1]


def _baseline(request: Request) -> ScoredRun | None:
    rivals = {scored.id: scored for scored in request.readable[1:]}
    if not rivals:
        return None
    usual = next(iter(rivals))
    request.choices.pin("baseline", [usual])
    return rivals.get(
        request.baseline.value if request.choices.text("baseline") else usual, rivals[usual]
    )


def _headline(request: Request, table: pd.DataFrame, total: int) -> str:
    size, first = count(total, noun := request.sample_noun), request.first
    size = f"{len(table):,} of {size}" if len(table) < total else size
    if table.empty:
        return f"No {noun} passes these filters. Set one back to Any, or clear the id."
    if not request.task.has_classes:
        return f"{size}, with the errors of {first.name}."
    if not first.summary.is_recomputed:
        return f"{size}, without true labels."
    if request.choices.text("outcome") == OUT_OF_DISTRIBUTION and out_of_distribution_count(first):
        return f"{count(len(table), noun)} of no {request.task.label} that the model knows."
    who = f" in {first.name}" if len(request.readable) > 1 else ""
    wrong = table[~table["correct"].astype(bool)]
    decided = wrong[wrong["predicted"].isin(first.samples().labels)]
    pairs = decided.value_counts(["label", "predicted"])
    number = "all" if len(wrong) == len(table) > 1 else f"{len(wrong):,}"
    outcome = "wrong" if len(decided) == len(wrong) else "wrong or undecided"
    return sentences(
        f"{size}, {number} {outcome}{who}." if len(wrong) else f"{size}, and none is wrong{who}.",
        len(pairs) > 1
        and pairs.iloc[0] > pairs.iloc[1]
        and "Most often, {} is taken for {}.".format(*pairs.index[0]),
    )


def _as_a_hit(request: Request, spec: CardSpec) -> str:
    """If the search is for a reference's id, say how often that is retrieved."""
    id = request.choices.text("query").strip()
    facts = in_one_run(request.first, spec.decision_config, id) if id else {}
    if not facts.get("retrieved"):
        return ""
    queries = count(facts["retrieved"], "query")
    return f"{id} is itself retrieved by {queries}, {facts['wrong']:,} of another label."


def _about_scores(cards: Cards) -> str:
    names = {run.score_name for run in cards.runs}
    meanings = {
        "distance": "its distance (lower is nearer)",
        "similarity": "its similarity (higher is nearer)",
        "score": "its score, which does not follow the ranks",
    }
    meaning = meanings[names.pop()] if len(names) == 1 else "its run's own score"
    return f"Beneath a hit are its id, its patient and {meaning}."


def _with_hits(table: pd.DataFrame, cards: Cards) -> pd.DataFrame:
    """Add each sample's patient, and the id, label and score of the first run's hits."""
    rows = [
        {"patient": card.sample.patient or None}
        | {
            f"{part}_{hit.rank}": value
            for hit in card.results[0].hits
            if hit.rank
            for part, value in (
                ("hit", hit.sample.id),
                ("label", hit.sample.label),
                ("score", hit.score),
            )
        }
        for card in cards.cards
    ]
    return table.reset_index(drop=True).join(pd.DataFrame(rows).dropna(axis=1, how="all"))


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
