"""The output of the ``compare`` command: a ranking with CIs, and tests against a baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pathforge_core.comparison.groups import by_id
from pathforge_core.comparison.pairs import APART
from pathforge_core.comparison.standings import are_only_saved, standings
from pathforge_core.comparison.tied_scores import ranges_over_ties
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import note, warn
from pathforge_core.model.text import plural
from pathforge_core.views.blocks.sheet import BOUNDS, DIFFERENCE_INTERVAL, DIFFERENCE_TITLES, Sheet
from pathforge_core.views.blocks.view import Block, Records, Table, caution, view
from pathforge_core.views.shared import methods
from pathforge_core.views.shared.cautions import about_tied_scores, explain_metrics, one_per_kind
from pathforge_core.views.shared.methods import NO_INTERVALS
from pathforge_core.workspace.scored_run import ScoredRun


@view
def standings_view(
    scored_runs: Sequence[ScoredRun], metric: Metric, baseline: ScoredRun | None
) -> Iterator[Block]:
    table, groups, problems, refusals, unlike = standings(tuple(scored_runs), metric, baseline)
    names = {scored.id: scored.name for scored in scored_runs}
    lacks = ((scored, scored.result(metric).lack) for scored in scored_runs)
    yield from one_per_kind(
        [(scored, replace(lack, severity="warning")) for scored, lack in lacks if lack],
        len(scored_runs),
    )
    yield from methods.about_groups(groups, metric)
    if len(apart := [id for id in refusals if refusals[id].code == "other-samples"]) > 1:
        cause = f"{len(apart):,} runs share few {plural(scored_runs[0].sample_noun)} or none"
        yield warn(
            "other-samples", f"{cause} with the baseline", APART, found=map(names.get, apart)
        )
    shown = (id for id in refusals if id not in apart or len(apart) == 1)
    yield from (replace(refusals[id], file=names[id]) for id in shown)
    if repeats := methods.repeats_notice(scored_runs):
        yield note("repeats", repeats.removesuffix("."), "Use the table command.")
    if are_only_saved(scored_runs):
        yield caution(NO_INTERVALS, "note")
    yield from (*methods.pairing_warnings(unlike), *problems)
    for runs in (runs for runs in groups if runs[0].lists_samples):
        yield from methods.bootstrap_notes(by_id(runs), metric)
    yield from about_tied_scores(
        ranges_over_ties(tuple(runs[0] for runs in groups), metric), metric
    )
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
