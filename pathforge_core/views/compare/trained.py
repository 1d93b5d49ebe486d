"""The Compare page for trained models, which have saved values and no predictions."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pathforge_core.comparison.groups import ranked
from pathforge_core.comparison.training import trained
from pathforge_core.model.problem import InputError, note
from pathforge_core.views.blocks.grid import Cell, Grid, Line
from pathforge_core.views.blocks.sheet import DASH
from pathforge_core.views.blocks.view import Block, Text, sentences, view
from pathforge_core.views.compare.side_by_side import run_headings, value_cells
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.methods import NO_INTERVALS
from pathforge_core.views.shared.ranking_table import brief
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.training import training_curves
from pathforge_core.workspace.naming import varying_settings
from pathforge_core.workspace.scored_run import ScoredRun


@view
def compare_trained(request: Request) -> Iterator[Block]:
    if len(request.selected) < 2:
        raise InputError(note("needs-two", "A comparison needs two runs", "Pick another above."))
    metric, base = request.metric, request.baseline.value
    scored_runs = sorted(request.selected, key=lambda scored: scored.id != base)
    valued = [scored for scored in ranked(scored_runs, metric) if pd.notna(scored.value(metric))]
    if len(valued) < 2:
        yield Text(f"Fewer than two of these runs have a value of {metric.title}.", "answer")
    else:
        first, second = (f"{scored.value(metric):.3f}" for scored in valued[:2])
        end = "lowest" if metric.lower_is_better else "highest"
        headline = f"{valued[0].name} has the {end} {metric.title}, {first}"
        yield Text(f"{headline}; {valued[1].name} has {second}.", "answer")
    yield from cautions.about_selection(request)
    yield _columns(request, scored_runs)
    yield Text(sentences(metric.explanation, NO_INTERVALS))
    yield from training_curves(request, scored_runs)


def _columns(request: Request, scored_runs: Sequence[ScoredRun]) -> Grid:
    display_name, runs = request.run_set.display_name, [run for _, run in trained(scored_runs)]
    rows = {
        name: [Cell(brief(display_name(run.settings.get(name, DASH)))) for run in runs]
        for name in varying_settings(runs)
    }
    rows["status"] = [Cell(scored.summary.status) for scored in scored_runs]
    rows["kept epoch"] = [Cell(DASH if r.kept_epoch is None else str(r.kept_epoch)) for r in runs]
    for metric in dict.fromkeys([request.metric, *request.run_set.metrics.values()]):
        values = [scored.value(metric) for scored in scored_runs]
        best = (pd.Series(values) * metric.sign).max() * metric.sign
        rows[metric.title] = [
            cell._replace(style="best") if value == best else cell
            for value, cell in zip(values, value_cells(values), strict=True)
        ]
    lines = [Line([Cell(name), *cells]) for name, cells in rows.items()]
    return Grid("side_by_side", run_headings(request, scored_runs, "name"), lines)
