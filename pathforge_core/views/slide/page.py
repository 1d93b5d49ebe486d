"""What is this sample, what did each run make of it, and which queries retrieve it?"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from pathforge_core.comparison.groups import ranked
from pathforge_core.comparison.one_sample import in_all_runs, in_one_run
from pathforge_core.model.problem import InputError
from pathforge_core.model.samples import MIXED
from pathforge_core.model.text import count
from pathforge_core.views.blocks.gallery import Card, Cards, Sample
from pathforge_core.views.blocks.grid import Cell, Grid, Line
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Columns,
    Link,
    Tab,
    Table,
    TableStyle,
    Tabs,
    Text,
    sentences,
    view,
)
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.gallery import CardSpec, annotations_of, gallery_block, hits_of
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.pictures import NO_PICTURE
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_core.workspace.slide_files import PATH_COLUMN

_TITLES = {"name": "Run", "label": "True", "predicted": "Predicted", "correct": "Right"}
_TITLES |= {"confidence": "Confidence", "error": "Error"}
_TITLES |= {"retrieved": "Retrieved by", "wrong": "Of another label"}


@view
def slide(request: Request) -> Iterator[Block]:
    if not (id := request.choices.text("sample").strip()):
        yield Text("Click an id in any gallery to see it here.", "answer")
        yield Link("queries", {}, "Open the gallery")
        return
    config, id = CardSpec.of(request).decision_config, _sample_with(request.first, id)
    runs = [scored for scored in request.readable if _knows(scored, id)]
    others = tuple(ranked(_sharing_ids(request), request.metric))
    table = request.run_set.executor.one(in_all_runs, others, config, id)
    if not runs and table is not None and len(table):
        runs = [next(scored for scored in others if scored.id == table["run"][0])]
    if not runs:
        yield Text("" if table is None else f"No run here has {id}.", "answer")
        yield Link("queries", {"query": id}, "Search the gallery for it")
        return
    facts = in_one_run(first := runs[0], config, id)
    label = facts.get("label", _label_in_hits(first, id))
    yield Text(_headline(first, id, facts), "answer")
    yield from cautions.about_selection(request)
    spec, own = CardSpec.of(request, runs), pd.DataFrame({"query": [id], "label": [label]})
    tabs = {"runs": Tab("All runs", lambda: _all_runs(table))}
    if named := hits_of(first):
        hits = gallery_block(request, "hits", spec.cards(own), first.run, layout="hits")
        tabs = {
            **({"hits": Tab("Its hits", lambda: [hits])} if id in named.rows else {}),
            "retrievers": Tab("Queries that retrieve it", lambda: _retrievers(request, first, id)),
            **tabs,
        }
    results = [Tabs.of(request.choices, tabs)] if len(tabs) > 1 else list(_all_runs(table))
    sample = spec.cards(own, with_results=False).cards[0].sample
    yield Columns([list(_described(request, first, sample)), results], (2, 3))
    yield from cautions.provenance(request)


def _sample_with(scored: ScoredRun, id: str) -> str:
    """Return the case or the patient that a slide belongs to, if those are the run's samples."""
    level = scored.summary.comparability.level
    return id if _knows(scored, id) else scored.run.slide_rows(id)[0].get(level, id)


def _knows(scored: ScoredRun, id: str) -> bool:
    return id in annotations_of(scored).ids or bool(_label_in_hits(scored, id) is not None)


def _label_in_hits(scored: ScoredRun, id: str) -> str | None:
    named = hits_of(scored)
    return named.labels[named.names.index(id)] if named and id in named.names else None


def _sharing_ids(request: Request) -> Sequence[ScoredRun]:
    """Return the runs that pass the filter. A row number means the same only in like files."""
    runs = [scored for scored in request.filtered_runs if scored.summary.is_final]
    with suppress(InputError):
        if (first := request.first).run.load(first.scope).row_id_prefix:
            return [scored for scored in runs if scored.sample_set == first.sample_set]
    return runs


def _headline(scored: ScoredRun, id: str, facts: dict[Any, Any]) -> str:
    where = f"In {scored.name}, {id}"
    if "retrieved" in facts:
        return (
            f"{where} is retrieved by {count(facts['retrieved'], 'query')}"
            + (f", {facts['wrong']:,} of another label" if facts["retrieved"] else "")
            + f"; chance would give at most {facts['chance']:,}."
        )
    if "predicted" not in facts:
        return f"{id} is not scored in {scored.name}."
    if not scored.task.has_classes:
        truth = label if isinstance(label := facts["label"], str) else f"{label:.4g}"
        return f"{where} has a prediction of {facts['predicted']:.4g}. Its outcome is {truth}."
    verdict = {True: ", which is right", False: f", but is labelled {facts['label']}", None: ""}
    return f"{where} is predicted as {facts['predicted']}{verdict[facts['correct']]}."


def _described(request: Request, scored: ScoredRun, sample: Sample) -> Iterator[Block]:
    """Show a sample's picture, or that of each of its slides, and its annotations."""
    slides = [row["slide"] for row in scored.run.slide_rows(sample.id)]
    shown = [Sample(id) for id in slides] if len(slides) > 1 else [sample]
    cards = Cards(list(map(Card, shown)))
    pictures = gallery_block(request, "picture", cards, scored.run, layout="enlarged")
    yield pictures if pictures.has_pictures else Text(str(NO_PICTURE), "hint")
    if sample.id in (table := annotations_of(scored)).ids:
        row = table.ids.index(sample.id)
        values = {name: texts[row] for name, texts in table.columns.items() if name != PATH_COLUMN}
        lines = [
            Line([Cell(name), Cell("several" if value == MIXED else value, style="name")])
            for name, value in values.items()
            if value not in ("", sample.id)
        ]
        yield from (
            [Grid("annotations", [Cell("Annotation"), Cell("Value")], lines)] if lines else []
        )


def _retrievers(request: Request, scored: ScoredRun, id: str) -> Iterator[Block]:
    """Show the queries with this sample among their hits, those of another label first."""
    named, label = scored.ranked_run().hits(scored.scope), _label_in_hits(scored, id)
    queries = scored.samples().samples.ids() if scored.scope.slices else named.rows
    rows = [
        (query, named.label_of(query))
        for query in named.retrievers(id, request.k)
        if query in queries
    ]
    table = pd.DataFrame(sorted(rows, key=lambda row: row[1] == label), columns=["query", "label"])
    cards = CardSpec.of(request, [scored]).cards(table)
    yield gallery_block(request, "retrievers", cards, scored.run, outlined=id)
    yield Text("" if rows else f"No query has it in its top {request.k}.")


def _all_runs(table: pd.DataFrame | None) -> Iterator[Block]:
    if table is None or table.empty:
        return
    shown = table.drop(columns=["label"] if table["label"].nunique() < 2 else [])
    shown = shown.dropna(axis=1, how="all")
    if "correct" in shown:
        shown["correct"] = shown["correct"].map({True: "✓", False: "✗"})
    sheet = Sheet.of("sample", shown, _TITLES)
    style = TableStyle(styles={"name": "name"})
    yield Table(sheet, on_click=lambda row: {"run": table["run"][row], "view": None}, style=style)
    if "correct" in sheet.frame:
        right = table["correct"].dropna()
        yield Text(sentences(f"It is right in {right.sum():,} of {count(len(right), 'run')}."))
