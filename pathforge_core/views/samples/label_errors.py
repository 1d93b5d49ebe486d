"""Which labels are likely wrong? The user's marks are in the link, so no folder is written to."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from pathforge_core.confidence import corrections
from pathforge_core.confidence.predicted_labels import matching
from pathforge_core.model.problem import note, warn
from pathforge_core.model.text import count
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Gallery,
    Link,
    Pager,
    Row,
    Slot,
    Table,
    Text,
    sentences,
)
from pathforge_core.views.shared import gallery
from pathforge_core.views.shared.linked_runs import OWN_ROWS
from pathforge_core.views.shared.request import Request

_PER_PAGE = 72
#: With more marks, a link is longer than the 8 KB that proxies accept.
_MANY_MARKS = 300


def label_errors(request: Request) -> Iterator[Block]:
    if request.run_set.catalog.in_effect.level:
        yield Text("Labels are corrected row by row, so this needs the file's own rows.", "answer")
        yield Link("queries", {"level": OWN_ROWS, "view": "errors"}, "Show the file's own rows")
        return
    scored, choices = request.first.by_class(), request.choices
    names = {name: name for name in corrections.targets(scored)}
    label = choices.pick("Labelled", "label", {"": "Any"} | names)
    target = choices.pick("A tick corrects to", "to", {"": "The prediction"} | names)
    suspects = matching(corrections.suspects(scored), label=label.value)
    done = corrections.marked(scored, marks := choices.texts("fix"))
    headline = (
        f"The prediction disagrees with {count(len(suspects), 'label')}, the most confident first."
    )
    yield Text(headline if len(suspects) else "No label differs from its prediction.", "answer")
    if not corrections.has_ids(scored):
        yield Row([label])
        yield from _without_ids(request, suspects, done)
        return
    yield Row([label, target])
    if len(marks) > _MANY_MARKS:
        remedy = "Download them, open the project with that file, and clear the marks."
        yield warn(
            "many-marks", "With so many marks, a proxy may refuse this page's address", remedy
        )
    pager = Pager.linked(choices, len(suspects), _PER_PAGE)
    shown = pager.of(suspects)
    corrected, thumbnails = done.set_index("query"), []
    for thumbnail, row in zip(
        gallery.thumbnails(request, shown), shown.to_dict("records"), strict=True
    ):
        is_done = thumbnail.id in corrected.index
        to = str(corrected.at[thumbnail.id, "to"]) if is_done else target.value or row["predicted"]
        confidence = (
            f" {row['confidence']:.2f}" if to == row["predicted"] and row["confidence"] >= 0 else ""
        )
        thumbnails.append(
            replace(thumbnail, tick=corrections.mark(row["key"], to), offer=f"{to}{confidence}")
        )
    yield Gallery(thumbnails=thumbnails, ticked=marks)
    yield from gallery.closeup_of_sample(request, suspects)
    yield pager
    elsewhere = len(marks) - len(done)
    yield Text(
        sentences(
            f"Marked: {count(len(done), 'correction')}.",
            elsewhere and f"The link has {elsewhere:,} more, for samples that are not in view.",
            "Each picture has its label beneath it. Tick the class below that to correct it.",
            "Marks are kept in this page's address, and nothing is written to your folders.",
        )
    )
    if len(done):
        yield Slot("corrections", (scored, done))
        yield Link("queries", {"fix": None, "view": "errors"}, "Clear the marks")


def _without_ids(request: Request, suspects: pd.DataFrame, marked: pd.DataFrame) -> Iterator[Block]:
    """List the rows to correct by hand, with any corrections that an older link holds."""
    yield note(
        "marks-need-ids",
        "Corrections cannot be marked, because they are read back by id and these rows have no "
        "unique ids",
        "Add a column id with another value in each row, or correct the labels in the file itself.",
    )
    pager = Pager.linked(request.choices, len(suspects), _PER_PAGE)
    thumbnails = gallery.thumbnails(request, pager.of(suspects))
    if any(thumbnail.jpeg for thumbnail in thumbnails):
        yield Gallery(thumbnails=thumbnails)
        yield from gallery.closeup_of_sample(request, suspects)
        yield pager
    titles = {"query": "Row", "label": "Label"}
    predictions = {"predicted": "Predicted", "confidence": "Confidence"}
    yield Table(Sheet.of("label_errors", suspects, titles | predictions))
    if len(marked):
        yield Table(Sheet.of("marks", marked, titles | {"to": "Marked in this link as"}))
