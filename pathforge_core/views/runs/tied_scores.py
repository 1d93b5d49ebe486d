"""Could the order of hits with equal scores change a value?"""

from collections.abc import Iterator

from pathforge_core.comparison.tied_scores import ranges_over_ties
from pathforge_core.model.problem import Problem
from pathforge_core.model.text import count
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Table, TableStyle, Text
from pathforge_core.views.shared.cautions import about_tied_scores
from pathforge_core.views.shared.request import Request

#: Scores are read anew from a run's file, so only the best runs and the ticked ones are checked.
_MOST_CHECKED = 30


def about_the_leader(request: Request) -> Iterator[Problem]:
    if request.task.has_k and request.is_complete and request.groups:
        table = request.run_set.executor.one(
            ranges_over_ties, request.groups[0][:1], request.metric
        )
        yield from about_tied_scores(table, request.metric)


def tied_scores(request: Request) -> Iterator[Block]:
    runs = tuple(dict.fromkeys([*request.groups[0][:_MOST_CHECKED], *request.ticked_runs]))
    if (table := request.run_set.executor.one(ranges_over_ties, runs, request.metric)) is None:
        return
    heading = request.metric.heading
    yield Text(
        f"Ties could change the {heading} of {len(table):,} of {count(len(runs), 'run')}.", "lead"
    )
    if len(table):
        titles = {"name": "Run", "value": "As saved", "low": "Lowest", "high": "Highest"}
        yield Table(
            Sheet.of("tied_scores", table, titles), style=TableStyle(styles={"name": "name"})
        )
    yield Text(
        "The range comes from putting the right hits last, or first, among hits with equal scores. "
        f"Ties beyond a saved list cannot be seen. The best {_MOST_CHECKED} runs and any ticked "
        "ones are checked."
    )
