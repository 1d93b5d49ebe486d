"""The output of the ``compare`` command: a ranking with CIs, and tests against a baseline."""

from collections.abc import Iterator, Sequence

from pathforge_core.comparison import estimates
from pathforge_core.comparison.alignment import APART
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import note, warn
from pathforge_core.model.text import plural
from pathforge_core.views.blocks.sheet import BOUNDS, DIFFERENCE_INTERVAL, DIFFERENCE_TITLES, Sheet
from pathforge_core.views.blocks.view import Block, Records, Table, View, caution
from pathforge_core.views.shared import methods
from pathforge_core.views.shared.cautions import explain_metrics
from pathforge_core.views.shared.methods import NO_INTERVALS
from pathforge_core.workspace.scored_run import ScoredRun


def standings(scored_runs: Sequence[ScoredRun], metric: Metric, baseline: ScoredRun | None) -> View:
    return View(list(_blocks(scored_runs, metric, baseline)))


def _blocks(
    scored_runs: Sequence[ScoredRun], metric: Metric, baseline: ScoredRun | None
) -> Iterator[Block]:
    table, families, refusals = estimates.standings(scored_runs, metric, baseline)
    by_id = {scored.id: scored for scored in scored_runs}
    apart = [problem for problem in refusals if problem.remedy == APART]
    yield from (problem for problem in refusals if problem.remedy != APART or len(apart) == 1)
    if len(apart) > 1:
        samples = plural(scored_runs[0].sample_noun)
        cause = f"{len(apart):,} runs share few {samples} or none with the first"
        remedy = "Each group is ranked separately. The table command compares folds and cohorts."
        yield warn(cause, remedy, found=(by_id[problem.run].name for problem in apart))
    if repeats := methods.repeats_notice(scored_runs):
        yield note(repeats.removesuffix("."), "Use the table command.")
    if estimates.are_only_saved(scored_runs):
        yield caution(NO_INTERVALS, "note")
    for family in families:
        yield from methods.pairing_warnings(family)
        yield from methods.bootstrap_notes(family, metric)
    if any(scored.result(metric).remark for scored in scored_runs):
        yield caution(explain_metrics(scored_runs, metric), "note")
    yield Records(table)
    group = "group" if table["group"].nunique() > 1 else None
    titles = {"group": "Group"} if group else {}
    titles |= {"name": "Run", "n": "n", "value": metric.full_heading, **BOUNDS}
    titles |= {"tied_with_best": "Tied with best", **DIFFERENCE_TITLES, "run": "Id"}
    intervals = {"value": ("low", "high")} | (DIFFERENCE_INTERVAL if baseline else {})
    layout = {"best": {"value": metric.sign}, "intervals": intervals, "group": group}
    yield Table(
        Sheet.of(f"compare_{metric.key}", table, titles, p_values=["p"], clerical=["run"], **layout)
    )
