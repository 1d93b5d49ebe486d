"""Which labels are likely wrong? The user's marks are in the link, so no folder is written to."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from pathforge_core.confidence import corrections
from pathforge_core.confidence.predicted_labels import DecisionConfig
from pathforge_core.model.problem import note, warn
from pathforge_core.model.text import count
from pathforge_core.views.blocks.choices import Pick
from pathforge_core.views.blocks.gallery import Cards, Menu
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Link,
    Row,
    Slot,
    Table,
    Text,
    sentences,
)
from pathforge_core.views.samples.menus import by_names, by_value
from pathforge_core.views.shared.gallery import CardSpec, gallery
from pathforge_core.views.shared.linked_runs import OWN_ROWS
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.archive import failing_queries
from pathforge_core.workspace.scored_run import ScoredRun

#: With more marks, a link is longer than the 8 KB that proxies accept.
_MANY_MARKS = 300


def label_errors(request: Request, tab: Pick[str]) -> Iterator[Block]:
    if request.run_set.catalog.in_effect.level:
        yield Text("Labels are corrected row by row, so this needs the file's own rows.", "answer")
        yield tab
        yield Link("queries", {"level": OWN_ROWS, "view": "errors"}, "Show the file's own rows")
        return
    scored, choices = request.first.by_class(), request.choices
    names = {name: name for name in corrections.targets(scored)}
    target = choices.pick("A tick corrects to", "to", {"": "The suggestion"} | names)
    if (suspects := _suspects(request, scored)) is None:
        yield Text("The runs are still being read.", "answer")
        return
    done = corrections.marked(scored, marks := choices.texts("fix"))
    spec = CardSpec.of(request, [scored])._replace(decision_config=DecisionConfig(request.k))
    cards = spec.cards(suspects, with_results=bool(request.k))
    cards = replace(
        cards,
        filters=[by_value("Labelled", "label", suspects["label"], list(names))],
        sort=Menu("Sort", "sort", {"": ("Most confident", None), **by_names(cards.cards)}),
    )
    rows = cards.matching(choices)
    yield Text(_headline(request, len(suspects)), "answer")
    yield Row([tab, target] if corrections.has_ids(scored) else [tab])
    if not corrections.has_ids(scored):
        yield from _without_ids(request, cards, suspects.iloc[rows], done)
        return
    if len(marks) > _MANY_MARKS:
        remedy = "Download them, open the project with that file, and clear the marks."
        yield warn(
            "many-marks", "With so many marks, a proxy may refuse this page's address", remedy
        )
    corrected, offered = dict(zip(done["query"], done["to"], strict=True)), []
    for card, row in zip(cards.cards, suspects.to_dict("records"), strict=True):
        to = corrected.get(row["query"]) or target.value or row["predicted"]
        is_suggested = to == row["predicted"] and row["confidence"] >= 0
        offer = f"{to} {row['confidence']:.2f}" if is_suggested else to
        offered.append(
            card._replace(mark=to and corrections.mark(row["key"], to), offer=to and offer)
        )
    elsewhere = len(marks) - len(done)
    yield Text(
        sentences(
            f"Marked: {count(len(done), 'correction')}.",
            elsewhere and f"The link has {elsewhere:,} more, for samples that are not in view.",
            request.k and "The suggestion is the commonest other label of its hits in all runs.",
            "Tick the label beside a picture to correct it to that.",
            "Marks are kept in this page's address, and nothing is written to your folders.",
        )
    )
    if len(done):
        clear = Link("queries", {"fix": None, "view": "errors"}, "Clear the marks")
        yield Row([Slot("corrections", (scored, done)), clear])
    yield from gallery(request, "errors", replace(cards, cards=offered), layout="browse")


def _suspects(request: Request, scored: ScoredRun) -> pd.DataFrame | None:
    """A classifier doubts its own labels. In retrieval, a label is in doubt if every run fails."""
    if not request.task.has_k:
        return corrections.suspects(scored)
    arguments = failing_queries, request.scored_runs, request.k
    table = request.run_set.executor.one(*arguments) if request.is_complete else None
    return None if table is None else table.assign(key=table["query"])


def _headline(request: Request, size: int) -> str:
    if request.task.has_k:
        runs = count(sum(scored.lists_samples for scored in request.scored_runs), "run")
        by_class = f", by {request.task.label} and not by group" if request.first.run.groups else ""
        return f"{count(size, 'query')} with no right vote in {runs}{by_class}."
    if not size:
        return "No label differs from its prediction."
    return f"The prediction disagrees with {count(size, 'label')}, the most confident first."


def _without_ids(
    request: Request, cards: Cards, suspects: pd.DataFrame, marked: pd.DataFrame
) -> Iterator[Block]:
    """List the rows to correct by hand, with any corrections that an older link holds."""
    yield note(
        "marks-need-ids",
        "Corrections cannot be marked, because they are read back by id and these rows have no "
        "unique ids",
        "Add a column id with another value in each row, or correct the labels in the file itself.",
    )
    titles = {"query": "Row", "label": "Label"}
    predictions = {"predicted": "Predicted", "confidence": "Confidence"}
    yield Table(Sheet.of("label_errors", suspects, titles | predictions))
    if len(marked):
        yield Table(Sheet.of("marks", marked, titles | {"to": "Marked in this link as"}))
    yield from gallery(request, "errors", cards, layout="browse")
