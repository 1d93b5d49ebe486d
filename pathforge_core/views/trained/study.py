"""How did a study's search go, and with which parameters does its objective move?"""

from collections.abc import Iterator
from itertools import islice

from pathforge_core.comparison.training import associations, by_parameter, by_trial
from pathforge_core.figures.training import parameter_scatter, trial_history
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Chart, Columns, Table, Text
from pathforge_core.views.shared.request import Request

_PER_ROW = 4
_MOST_DRAWN = 12


def history(request: Request) -> Chart:
    table = by_trial(request.listed, request.metric)
    return Chart("trials", trial_history(table, request.metric.title), Sheet("trials", table))


def parameters(request: Request) -> Iterator[Block]:
    """Trials seldom differ in one setting alone, so pairs of them cannot be used."""
    title, tables = request.metric.title, by_parameter(request.groups[0], request.metric)
    if (found := associations(tables)).empty:
        yield Text("Too few trials have a result to say which setting matters.", "lead")
    elif not (top := found.iloc[0])["share"]:
        yield Text(f"No parameter goes with {title} more than chance would.", "lead")
    else:
        said = f"{top['setting']} goes most with {title}: {top['share']:.0%} of the trials' order"
        yield Text(f"{said}, over {top['trials']:,} trials.", "lead")
    charts = [
        Chart(f"parameter_{turn}", parameter_scatter(table, name, title), Sheet(name, table))
        for turn, (name, table) in enumerate(islice(tables.items(), _MOST_DRAWN))
    ]
    for start in range(0, len(charts), _PER_ROW):
        yield Columns([[chart] for chart in charts[start : start + _PER_ROW]])
    if len(found):
        titles = {"setting": "Setting", "share": "Share explained", "trials": "Trials"}
        yield Table(Sheet.of("associations", found, titles))
        yield Text(
            "The adjusted R² of the trials' ranks, on one parameter at a time. It misses an "
            "optimum inside a range. A sampler picks parameters together, so it shows no cause."
        )
