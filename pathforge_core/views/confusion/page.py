"""What is mistaken for what?"""

from collections.abc import Iterator

import pandas as pd

from pathforge_core.comparison.training import trained
from pathforge_core.confidence.predicted_labels import matching, mistakes_first, predicted_labels
from pathforge_core.figures.heatmaps import (
    clickable,
    confusion_heatmap,
    has_counts_in_brackets,
    outline,
)
from pathforge_core.model.decisions import UNCLASSIFIED
from pathforge_core.model.text import count, plural
from pathforge_core.sources.trained.matrix import lacks_samples, sample_count
from pathforge_core.stats.confusion import Confusion, Order, Scale
from pathforge_core.views.blocks.choices import Changes, Pick
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Link,
    Table,
    Text,
    view,
)
from pathforge_core.views.shared import cautions, threshold_text
from pathforge_core.views.shared.gallery import CardSpec, gallery
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.training import link_to_artifacts, warn_if_not_best

SCALE_MEANINGS: dict[Scale, str] = {
    "f1": "A cell is twice its count over the sum of its row and column, so the diagonal is F1. "
    "A row without errors is still below 1 if others are mistaken for it.",
    "recall": "A cell is its share of the row, so the diagonal is recall (sensitivity).",
    "precision": "A cell is its share of the column, so the diagonal is precision (PPV).",
    "count": "A cell is a plain count.",
}
_ORDERS: dict[Order, str] = {"name": "Name", "size": "Largest first", "f1": "Weakest first"}
_MOST_LABELS = 60
_MOST_CONFUSED = 25
#: A matrix with more labels takes the whole width.
_MOST_BESIDE = 26
_PREVIEWED = 12


def order_pick(request: Request) -> Pick[Order]:
    return request.choices.pick("Sort", "sort", _ORDERS)


@view
def confusion(request: Request, total: int | None = None) -> Iterator[Block]:
    """Show the first selected run's matrix. ``total`` includes samples that the matrix lacks."""
    yield from cautions.about_selection(request)
    choices, scale = request.choices, request.scale.value
    matrix = request.decision_config.confusion(request.first)
    yield Text(_headline(request, matrix, total), "answer")
    yield from request.decision_config.problems([request.first])
    labels = matrix.seen(order_pick(request).value)
    after: list[Block] = []
    if len(labels) > _MOST_LABELS:
        title, usual = plural(request.task.label).title(), f"The {_MOST_CONFUSED} most confused"
        picked = choices.picks(title, "classes", {name: name for name in labels}, (), usual)
        kept = set(picked.values[:_MOST_LABELS] or matrix.most_confused(_MOST_CONFUSED))
        after = [
            Text(f"{len(kept)} of {count(len(labels), request.task.label)} are drawn."),
            picked,
        ]
        labels = [name for name in labels if name in kept]
    if is_partial := lacks_samples(request.first.run.load(request.first.scope)):
        scale = "precision" if scale == "precision" else "count"
    cells, pairs = matrix.cells(scale, labels), matrix.pairs()
    label = choices.one("label", matrix.labels, "")
    predicted = choices.one("predicted", (*matrix.labels, matrix.abstain), "")
    heatmap = outline(confusion_heatmap(cells), cells, label, predicted)
    heatmap.update_traces(
        colorbar_title={"text": request.scale.options[scale], "side": "bottom"}, selector=0
    )
    chart = Chart(
        "confusion",
        heatmap,
        Sheet("confusion", cells),
        [[], _to_cells(clickable(cells))],  # The heatmap itself takes no clicks.
        f"{threshold_text.prediction_in_full(request)} {SCALE_MEANINGS[scale]}"
        + (" Counts are in brackets." if has_counts_in_brackets(cells) else ""),
    )
    cell_blocks = _cell_samples(request, label, predicted).blocks
    titles = {"label": "True", "predicted": "Predicted", "count": "n"}
    titles |= {} if is_partial else {"share": "Share of true"}
    sheet = Sheet.of("confused_pairs", pairs, titles, headings={"share": "Share of row"})
    listing: list[Block] = [
        Text("Most confused pairs", "heading"),
        Table(sheet, 12, _to_cells(pairs).__getitem__),
    ]
    if len(labels) <= _MOST_BESIDE:
        yield Columns([[chart, *after], [*cell_blocks, *listing]], (5, 3))
    else:
        yield from (chart, *cell_blocks, *after, *listing)
    yield from cautions.provenance(request)


def _headline(request: Request, matrix: Confusion, total: int | None) -> str:
    summary = request.first.summary
    # A summary's matrix may not hold every sample.
    total = (
        total
        or (not summary.is_recomputed and summary.comparability.sample_count)
        or int(matrix.counts.sum())
    )
    sentence = f"{matrix.right().sum():,.0f} of {count(total, request.sample_noun)} are correct"
    sentence += f" by {threshold_text.rule_name(request)}" if request.k else ""
    if abstained := int(matrix.chosen[-1]):
        outcome = "unclassified" if matrix.abstain.startswith(UNCLASSIFIED) else "undecided"
        sentence += f", and {abstained:,} {'is' if abstained == 1 else 'are'} {outcome}"
    if (pairs := matrix.pairs()).empty:
        return f"{sentence}."
    label, predicted, mistakes, _ = pairs.iloc[0]
    which = (
        "One of the most common errors"
        if (pairs["count"] == mistakes).sum() > 1
        else "The most common error"
    )
    return f"{sentence}. {which} is {label} predicted as {predicted} ({mistakes:,})."


def _to_cells(cells: pd.DataFrame) -> list[Changes]:
    pairs = zip(cells["label"], cells["predicted"], strict=True)
    return [{"label": x, "predicted": y, "outcome": None, "query": None} for x, y in pairs]


@view
def _cell_samples(request: Request, label: str, predicted: str) -> Iterator[Block]:
    noun = request.sample_noun
    if not (label and predicted):
        yield Text(f"Click a cell or a pair to see its {plural(noun)}.", "hint")
        return
    predictions = predicted_labels(request.first, request.decision_config)
    in_cell = mistakes_first(matching(predictions, label=label, predicted=predicted))
    yield Text(f"{label} → {predicted}: {count(len(in_cell), noun)}", "lead")
    yield Link("queries", dict.fromkeys(("outcome", "query")), "Open in the gallery")
    cards = CardSpec.of(request).cards(in_cell, with_results=False)
    yield from gallery(request, "cell", cards, limit=_PREVIEWED)


@view
def trained_confusion(request: Request) -> Iterator[Block]:
    ((scored, run),) = trained([request.first])
    if run.part_of.kind != "classification":
        yield Text(f"A {run.part_of.kind} model has no confusion matrix.", "answer")
        yield Link("details", {}, "See its curves")
    elif run.artifacts:
        yield from warn_if_not_best(request, scored, run)
        yield from scored.run.load().problems
        yield from confusion(request, sample_count(run.artifacts)).blocks
    else:
        yield Text(f"No confusion matrix was kept for {scored.name}.", "answer")
        yield from link_to_artifacts(request, "confusion")
