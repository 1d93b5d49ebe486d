"""Which run is best?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from pathforge_core.comparison import definitions
from pathforge_core.comparison.alignment import SAME_VARIANT, other_variant
from pathforge_core.comparison.estimates import by_id, group_estimates, with_intervals
from pathforge_core.comparison.groups import Group, differences, group_letter
from pathforge_core.comparison.ranking import column_of, curves, leaderboard
from pathforge_core.figures.intervals import ranking_plot
from pathforge_core.figures.runs import metric_curves
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.scorecard import Status
from pathforge_core.model.text import count
from pathforge_core.views import cautions, methods, readings, settings
from pathforge_core.views.request import MOST_SELECTED, Request
from pathforge_core.views.sheet import BOUNDS, Sheet
from pathforge_core.views.view import (
    Block,
    Chart,
    Layout,
    Part,
    Parts,
    Plot,
    Table,
    Text,
    caution,
    sentences,
    view,
)
from pathforge_core.workspace.naming import varying_settings

STATUSES: dict[Status, str] = {
    "verified": "saved and recomputed values agree to 1e-9",
    "differs": "saved and recomputed values disagree; the recomputed ones are shown",
    "computed": "there is nothing saved to check against",
    "saved": "only saved values, if any: not recomputed yet, no labels, or just a summary",
    "unlabelled": "predictions without true labels",
    "unreadable": "a file is missing, damaged or unclear",
}
_FIRST_ROWS = 30
_MOST_DRAWN = 30
_MOST_PARTS = 5
_PLOT = "A line is a 95% interval, and its point is filled if the run is tied with the best."


@view
def runs(request: Request) -> Iterator[Block]:
    metric, entries, groups = request.metric, request.listed, request.groups
    names = (name for name in request.columns.values if name != metric.name)
    others = [request.task.sibling(metric, name) for name in names]
    found = ranking_estimates(request) or []
    board = with_intervals(leaderboard(entries, metric, others), found)
    titles = methods.group_titles(groups, metric) if len(groups) > 1 else []
    yield Text(_headline(groups, titles, board, metric), "answer")
    yield from _cautions(request)
    board = board.assign(group=_titled(board["group"], titles))
    yield _table(request, board, others)
    yield Text("Tick runs to take them to the other pages. A heading sorts.", "hint")
    yield Text(
        sentences(
            cautions.explained(entries, metric, *others),
            _PLOT * bool(board["tied_with_best"].notna().any()),
            *_basis(request, found),
            f"{count(len(board), 'run')} in all.",
            _legend(board),
        )
    )
    yield Text(methods.INTERVALS if board["low"].notna().any() else "", "method")
    yield from readings.asked(entries)
    yield from readings.described([e for e in entries if e.id in request.ticked] or entries)
    parts = {
        "effects": Part("Which setting matters", partial(settings.effects, request), True),
        "intervals": Part("As a figure", partial(_intervals, board, metric)),
        "grid": Part("Setting by setting", partial(settings.grid, request)),
    }
    optional = {
        "curves": Part("Against k", partial(_curves, request)),
        "definitions": Part("Other definitions", partial(_definitions, request)),
    }
    parts |= {name: part for name, part in optional.items() if name in request.task.parts}
    if groups and (len(entries) > 1 or parts.keys() & optional.keys()):
        yield Parts.of(request.choices, parts)
        yield Text(f"These summaries cover the first group: {titles[0]}." if titles else "")


def ranking_estimates(request: Request) -> list[pd.DataFrame | Problem] | None:
    """Return the ranking's intervals and ties, group by group; None while they are on their way."""
    if not request.is_complete:
        return None
    return request.lineup.asker.one(group_estimates, request.groups, request.metric)


def curves_chart(request: Request, points: pd.DataFrame) -> Chart:
    title = f"{request.metric.average} {request.metric.title}"
    figure = metric_curves(points, title=title, colors=request.colors)
    return Chart("curves", figure, Sheet("curves", points))


def _headline(
    groups: Sequence[Group], titles: Sequence[str], board: pd.DataFrame, metric: Metric
) -> str:
    if not groups:
        return f"No run here has a value of {metric.heading}."
    best, marks = groups[0][0], board["tied_with_best"].head(len(groups[0]))
    figure = f"{metric.full_heading} of {best.value(metric):.3f}"
    where = f" in its group ({titles[0]})" if titles else ""
    if len(marks) == 1:
        return f"{best.name} has {figure}. There is no other run{where} to compare it with."
    said = f"{best.name} leads with {figure}"
    if marks.isna().any():
        return f"{said}{where}."
    if others := int(marks.sum()) - 1:
        rivals = count(len(marks) - 1, "other run")
        return f"{said}. {others:,} of the {rivals}{where} cannot be told from it."
    return f"{said}. It is clearly ahead of every other run{where}."


def _titled(letters: pd.Series, titles: Sequence[str]) -> pd.Series:
    named = {group_letter(at): title for at, title in enumerate(titles)}
    return letters.map(named | {"": "no value"}) if titles else letters


def _cautions(request: Request) -> Iterator[Problem]:
    metric, entries, groups = request.metric, request.listed, request.groups
    aspects = differences([group[0] for group in groups])
    if variants_differ := len({group[0].result(metric).variant for group in groups}) > 1:
        yield warn(f"{other_variant(metric)}, so they are ranked apart", SAME_VARIANT)
    if len(groups) > 1 and (aspects := aspects or ([] if variants_differ else ["samples"])):
        yield caution(
            f"{methods.unlike(request.task, aspects)}, so each group is ranked by itself."
        )
    yield from cautions.list_lengths(entries, metric)
    if groups and metric.family and request.is_complete:
        table = definitions.leaders(groups[0], metric)
        if rivals := [
            f"by {row.metric.heading}, {row.name} leads and this leader is number {row.rank}"
            for row in table[(table["family"] == metric.family) & (table["rank"] > 1)].itertuples()
        ]:
            yield caution(f"The definition changes the leader: {'; '.join(rivals)}.")
    yield from cautions.about_values(clear := readings.clear(entries), metric)
    if unclear := len(entries) - len(clear):
        yield caution(f"{count(unclear, 'file')} could not be read: see under the table.")
    yield from cautions.thresholds_unused(request)


def _basis(request: Request, found: Sequence[pd.DataFrame | Problem]) -> Sequence[object]:
    """Say how the first group's intervals were made."""
    if not found:
        return []
    if isinstance(found[0], Problem):
        return [f"No intervals. {found[0].finding}"]
    return [*methods.resampling(by_id(request.groups[0])), request.metric.interval_caution]


def _legend(board: pd.DataFrame) -> str:
    present = board["status"].value_counts()
    return " ".join(
        f"{present[name]:,} {name}: {STATUSES[name]}." for name in STATUSES if name in present
    )


def _table(request: Request, board: pd.DataFrame, others: Sequence[Metric]) -> Table:
    """On a wide screen a name's parts stand in columns of their own, which are easier to scan."""
    metric, lineup = request.metric, request.lineup
    varying = varying_settings([entry.run for entry in request.listed])
    group = "group" if len(request.groups) > 1 else None
    before = ({"group": "Group"} if group else {}) | {"rank": "Rank", "name": "Run"}
    after = {"value": metric.full_heading, **BOUNDS, "tied_with_best": "Tied with best"}
    after |= {column_of(other): other.heading for other in others}
    after |= {"status": "Status", "run": "Id"}
    parts = [name for name in lineup.naming(request.listed).settings if name in varying]
    unnamed = [name for name in varying if name not in parts]
    sheet = Sheet.of(
        f"ranking_{metric.key}",
        board.assign(**{name: board[name].map(lineup.called) for name in varying}),
        before | _setting_titles(varying, [*before.values(), *after.values()]) | after,
        best={"value": metric.sign} | {column_of(other): other.sign for other in others},
        intervals={"value": ("low", "high")},
        group=group,
        clerical=("status", "run", *varying),
    )
    in_parts = 1 < len(parts) <= _MOST_PARTS
    is_plain = board["status"].isin(["verified", "computed"]).all()
    has_colors = request.ticked or len(lineup.runs) <= MOST_SELECTED
    layout = Layout(
        hidden=("group", "run", *(unnamed if in_parts else varying), *["status"] * bool(is_plain)),
        styles=dict.fromkeys((*parts, "rank", "tied_with_best"), "wide")
        | {"name": "name narrow" if in_parts else "name"},
        plot=Plot("value", "tied_with_best", colors=request.colors if has_colors else {}),
        ticked=request.ticked,
    )
    return Table(sheet, _FIRST_ROWS, layout=layout, key="ranking")


def _setting_titles(names: Sequence[str], taken: Sequence[str]) -> dict[str, str]:
    """Head each setting by its last part, or by more where a title would otherwise repeat."""
    endings = {name: name.rpartition(".")[2] for name in names}
    times = Counter([*endings.values(), *taken])
    wholes = {name: f"{name} (setting)" if name in taken else name for name in names}
    return {
        name: ending if times[ending] == 1 else wholes[name] for name, ending in endings.items()
    }


def _intervals(board: pd.DataFrame, metric: Metric) -> Iterator[Block]:
    yield Chart("ranking", ranking_plot(board.head(_MOST_DRAWN), title=metric.full_heading))


def _curves(request: Request) -> Iterator[Block]:
    ticked = [entry for entry in request.listed if entry.id in request.ticked[:MOST_SELECTED]]
    yield curves_chart(request, curves(ticked or request.groups[0][:5], request.metric))
    yield Text(
        "The ticked runs." if ticked else "The best runs; tick others to see theirs.", "hint"
    )


def _definitions(request: Request) -> Iterator[Block]:
    table = definitions.leaders(request.groups[0], request.metric)
    table["meaning"] = [each.meaning.format(k=each.k) for each in table["metric"]]
    table["metric"] = [each.heading for each in table["metric"]]
    titles = {"metric": "Metric", "name": "Its leader", "value": "Value"}
    titles |= {"rank": f"Rank of the {request.metric.heading} leader", "meaning": "Meaning"}
    yield Table(Sheet.of("definitions", table, titles))
