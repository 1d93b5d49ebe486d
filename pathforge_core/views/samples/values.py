"""Which samples does a model that predicts a number get most wrong?"""

from collections.abc import Iterator

from pathforge_core.comparison.errors import sample_errors
from pathforge_core.confidence.predicted_labels import matching
from pathforge_core.model.text import count
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Gallery,
    Pager,
    Table,
    Text,
    TextInput,
    view,
)
from pathforge_core.views.shared import cautions, gallery
from pathforge_core.views.shared.request import Request

_PER_PAGE = 24


@view
def value_samples(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    yield from cautions.about_comparability(request.readable)
    yield TextInput("Id", "query", "All or part of it")
    table = matching(sample_errors(request.first), query=request.choices.text("query"))
    noun = request.sample_noun
    headline = f"{count(len(table), noun)}. The largest errors of {request.first.name} come first."
    yield Text(headline if len(table) else f"No {noun} has that id.", "answer")
    pager = Pager.linked(request.choices, len(table), _PER_PAGE)
    yield Gallery(cards := gallery.value_cards(request, pager.of(table)))
    yield from gallery.closeup(
        request, gallery.value_cards(request, gallery.zoomed(request, table))
    )
    yield pager
    yield Text(request.task.error_meaning)
    yield gallery.picture_hint(cards)
    yield Table(Sheet("queries", table, {"query": request.task.sample}), rows=0)
    yield from cautions.provenance(request)
