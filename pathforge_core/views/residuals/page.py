"""How far are the predictions from the true values, and where?"""

from collections.abc import Iterator

from pathforge_core.comparison.errors import sample_errors
from pathforge_core.figures.regression import MOST_POINTS, predicted_against_true, residual_plot
from pathforge_core.model.text import count, plural
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Columns,
    Link,
    Text,
    sentences,
    view,
)
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.gallery import CardSpec, gallery
from pathforge_core.views.shared.request import Request
from pathforge_core.workspace.scored_run import stacked

_WORST_SHOWN = 6
_TITLES = {"name": "Run", "label": "True value", "predicted": "Predicted", "error": "Residual"}


@view
def residuals(request: Request) -> Iterator[Block]:
    yield from cautions.about_selection(request)
    yield from cautions.about_comparability(request.readable)
    tables, refusals = cautions.try_each(request.readable, sample_errors)
    yield from refusals
    first, errors, noun = request.first, sample_errors(request.first), request.sample_noun
    mae, r = (request.task.metrics[name] for name in ("mae", "pearson_r"))
    lack = first.result(r).lack
    yield Text(
        sentences(
            f"Over {count(len(errors), noun)}, {first.name} is off by {first.value(mae):#.3g} on "
            f"average, with a mean residual of {errors['error'].mean():+.2g}.",
            lack.finding if lack else f"Pearson r is {first.value(r):.3f}.",
        ),
        "answer",
    )
    points = stacked(tables)
    sheet = Sheet.of("residuals", points, _TITLES)
    is_thinned = max(map(len, tables.values())) > MOST_POINTS
    caption = sentences(
        f"Predicted against true values. Each point is a {noun}.",
        is_thinned and f"{MOST_POINTS:,} of each run are drawn, evenly by their residual.",
    )
    predicted = predicted_against_true(points, request.colors)
    yield Columns(
        [
            [Chart("predicted", predicted, sheet, caption=caption)],
            [
                Chart("residuals", residual_plot(points, request.colors), sheet),
                Text("On the dotted lines, the prediction is exact."),
            ],
        ]
    )
    yield Text("The largest errors", "heading")
    yield from gallery(request, "worst", CardSpec.of(request).cards(errors.head(_WORST_SHOWN)))
    yield Link("queries", {"query": None}, f"See all {plural(noun)}")
    yield from cautions.provenance(request)
