"""What was in the water, and when?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pathforge_core.confidence.sweeps import RULES
from pathforge_core.confidence.threshold_files import rival_files
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.counting.particles import particles_of
from pathforge_core.counting.periods import (
    PERS,
    Periods,
    commonest,
    composition_table,
    series_table,
    threshold_effects,
    usual_per,
)
from pathforge_core.counting.rule import NO_THRESHOLDS, TOP_CLASS, CountingRule
from pathforge_core.counting.season import season_of
from pathforge_core.figures.colors import PALETTE
from pathforge_core.figures.season import composition, time_series
from pathforge_core.figures.style import Look, nth_look
from pathforge_core.model.decisions import UNCLASSIFIED
from pathforge_core.model.problem import InputError
from pathforge_core.model.run import Run
from pathforge_core.model.scope import format_pairs
from pathforge_core.model.text import count
from pathforge_core.sources.plankton.series import SeriesRun
from pathforge_core.stats.confusion import unused
from pathforge_core.views.blocks.gallery import Card, Cards, Sample
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import (
    Block,
    Chart,
    Row,
    Table,
    TableStyle,
    Text,
    sentences,
    view,
)
from pathforge_core.views.counts.records import method, problems_of, sheet, totals
from pathforge_core.views.shared import threshold_text
from pathforge_core.views.shared.gallery import gallery
from pathforge_core.views.shared.request import Request
from pathforge_core.views.shared.threshold_links import (
    THRESHOLD_PARAMETERS,
    linked_threshold_config,
)
from pathforge_core.workspace.scored_run import ScoredRun

_MOST_POINTS, _USUAL_LINES, _STACKED = 100, 4, 6
_MOST_BINS_OPENED, _MOST_PARTICLES = 30, 60


def is_a_season(request: Request) -> bool:
    """Say whether all runs in view are plankton series, whose first page is Counts."""
    return {run.id for run in request.run_set.runs} <= {
        run.id for run in request.run_set.catalog.series
    }


@view
def counts(request: Request) -> Iterator[Block]:
    choices, run_set = request.choices, request.run_set
    series = {run.id: run for run in run_set.catalog.counted()}
    linked = next((id for id in choices.texts("run") if id in series), None)
    titles = {id: run.identity.nickname for id, run in series.items()}
    which = choices.pick("Series", "series", titles, linked, resets=("classes", "period"))
    picks: list[Block] = [which] if len(series) > 1 else []
    run = series[which.value]
    try:
        rule = _rule(request, run, picks)
        season = run_set.executor.one(season_of, run, rule)
    except InputError:
        yield Text("These bins cannot be counted with these settings.", "answer")
        yield Row(picks)
        raise
    if season is None:
        yield Text("The bins are being counted.", "answer")
        return
    usual = usual_per(season, _MOST_POINTS)
    per = choices.pick(
        "Per", "per", {each: each.title() for each in PERS}, usual, resets=["period"]
    )
    order = commonest(season) or [UNCLASSIFIED]
    options = {name: name for name in (*order, *season.classes)}
    shown = choices.picks("Classes", "classes", options, order[:_USUAL_LINES])
    periods, labels = Periods.of(season, per.value), shown.values
    stacked = order[:_STACKED]
    looks = _looks(labels, stacked)
    yield Text(_headline(periods, order[0]), "answer")
    yield Row([per, *picks, shown])
    yield from problems_of(season)
    yield from _series(run, periods, {label: looks[label] for label in labels})
    yield from _particles(request, run, rule, periods)
    yield from _values(periods, labels)
    yield Text("Composition", "heading")
    rest = unused("Others and unclassified", tuple(stacked))
    shares = composition_table(periods, stacked, rest)
    yield Chart("composition", composition(list(periods.starts), shares, looks))
    if season.basis != TOP_CLASS and isinstance(run, SeriesRun):
        yield Text("Effect of the thresholds on each count", "heading")
        titles = {"label": "Class", "before": "By top class", "after": "With thresholds"}
        titles |= {"change": "Change", "kept": "Ratio"}
        effects = Sheet.of("threshold_effects", threshold_effects(season), titles)
        yield Table(effects, rows=10, style=TableStyle(styles={"label": "name", "kept": "wide"}))


def _looks(labels: Sequence[str], stacked: Sequence[str]) -> dict[str, Look]:
    """Assign colours. If some must repeat, stacked classes go first, as bars have no markers."""
    names = [*labels, *stacked] if len({*labels, *stacked}) <= len(PALETTE) else [*stacked, *labels]
    return {name: nth_look(number) for number, name in enumerate(dict.fromkeys(names))}


def _rule(request: Request, run: Run, picks: list[Block]) -> CountingRule:
    """Read the link's thresholds and decision rule, and add each choice to ``picks``."""
    choices = request.choices
    if not isinstance(run, SeriesRun):
        return CountingRule.of(run)
    # Counts has its own controls for the decision rule and the file.
    has_chosen = any(map(choices.text, set(THRESHOLD_PARAMETERS) - {"decision", "file"}))
    has_files = run.thresholds.given or run.thresholds.beside
    titles = {"own": "The lab's" if has_files else "As saved"}
    titles |= {"page": "As on Thresholds", "none": "None"}
    picks.append(
        source := choices.pick("Thresholds", "cut", titles, "page" if has_chosen else "own")
    )
    if source.value == "none":
        return NO_THRESHOLDS
    if source.value == "page":
        return _as_on_thresholds(request, run)
    file = ""
    if rivals := rival_files(run):
        picks.append(pick := choices.pick("File", "file", {"": "Choose"} | {x: x for x in rivals}))
        file = pick.value
    usual = CountingRule.of(run, chosen=file)
    decision = choices.pick(
        "Decision rule", "decision", threshold_text.DECISION_TITLES, usual.decision
    )
    picks.append(decision)
    return usual._replace(decision=decision.value)


def _as_on_thresholds(request: Request, series: Run) -> CountingRule:
    """Take the thresholds that the Thresholds page shows for the run with the series' bins."""
    run_set = request.run_set
    scope, bins = run_set.scope, series.files[:1]
    run = next((run for run in run_set.catalog.runs if run.files[:1] == bins), series)
    scored = ScoredRun(run, series.identity.nickname, scope, run.preliminary_summary(scope))
    chosen = thresholds_of(scored, 0, linked_threshold_config(request.choices, scored))
    pairs = tuple(pair for pair in chosen.by_name().items() if np.isfinite(pair[1]))
    name = "the Thresholds page"
    if scope.slices and chosen.threshold_config.rule in RULES:
        name += f" (fitted on {format_pairs(scope.slices)})"
    rule = CountingRule(pairs, name, chosen.decider.rule, chosen.temperature)
    return rule._replace(groups=chosen.scored.run.groups)


def _headline(periods: Periods, label: str) -> str:
    season, code = periods.season, periods.season.classes.index(label)
    sampled = periods.sampled
    if label == UNCLASSIFIED:
        return f"No particle of {count(len(season.bins), 'bin')} is classified."
    values = periods.drawn(code)[0]
    peak, share = int(np.nanargmax(values)), sampled[:, code].sum() / sampled[:, :-1].sum()
    amount = (
        f"{values[peak]:,.1f} per ml"
        if periods.has_volume
        else count(int(values[peak]), "particle")
    )
    day, _, hour = str(periods.starts[peak]).partition("T")
    when = {"day": f"on {day}", "week": f"in the week of {day}"}.get(periods.per)
    when = when or f"on {day} at {hour[:5]} UTC"
    headline = f"{label} was the most abundant, with {share:.0%} of the classified particles."
    return f"{headline} It {'peaked at' if len(values) > 1 else 'had'} {amount} {when}."


def _series(run: Run, periods: Periods, looks: Mapping[str, Look]) -> Iterator[Block]:
    table = series_table(periods, list(looks))
    clicks = [table.loc[table["label"] == x, ["period", "label"]].to_dict("records") for x in looks]
    has_particles = isinstance(run, SeriesRun)
    figure = time_series(table, looks, "Per ml" if periods.has_volume else "Particles")
    yield Chart("counts", figure, sheet({run: periods}), clicks if has_particles else ())
    yield Text("Click a point to see its particles." if has_particles else "", "hint")
    lines = "Error bars are 95% Poisson CIs, which do not include the classifier's errors."
    yield Text(sentences(totals(periods.season), method(periods.season), lines))


def _values(periods: Periods, labels: Sequence[str]) -> Iterator[Block]:
    """Tabulate the figure's points by time, not by bin, as a report may hide the bins' ids."""
    times = np.datetime_as_string(periods.starts, "D" if periods.per in ("day", "week") else "m")
    columns: dict[str, Any] = {"time": [time.replace("T", " ") for time in times]}
    titles = {"time": "Week of" if periods.per == "week" else "Time (UTC)"}
    if periods.has_volume:
        columns["volume_ml"], titles["volume_ml"] = periods.ml, "Volume (ml)"
    intervals = {}
    for label in labels:
        keys = value, low, high = f"value:{label}", f"low:{label}", f"high:{label}"
        columns |= zip(keys, periods.drawn(periods.season.classes.index(label)), strict=True)
        titles |= {value: label, low: f"{label}, 95% low", high: f"{label}, 95% high"}
        intervals[value] = low, high
    # One particle in the largest volume must not be written as 0.
    decimals = max(2, math.ceil(math.log10(np.nanmax(periods.ml)))) if periods.has_volume else 0
    values = Sheet(
        "counts_shown", pd.DataFrame(columns), titles, intervals=intervals, decimals=decimals
    )
    unit = "Particles per ml" if periods.has_volume else "Particles"
    yield Text(f"{unit}, with 95% CIs", "heading")
    yield Table(values, rows=10, style=TableStyle(styles={"time": "number"}))


def _particles(request: Request, run: Run, rule: CountingRule, periods: Periods) -> Iterator[Block]:
    choices, season = request.choices, periods.season
    if not choices.text("period") or not isinstance(run, SeriesRun) or not request.has_pictures:
        return
    places = {periods.name(at): at for at in range(len(periods.starts))}
    period, label = choices.one("period", places, ""), choices.one("label", season.classes, "")
    if not (period and label):
        return
    code = season.classes.index(label)
    bins = [season.bins[at] for at in periods.bins_of(places[period]) if season.after[at, code]]
    particles = particles_of(run, rule, tuple(bins[:_MOST_BINS_OPENED]), label)
    size = count(int(periods.counts[places[period], code]), "particle")
    yield Text(f"{label} in {period}: {size}", "heading")
    cards = Cards([Card(Sample(id, f"{name} {score:.2f}")) for id, name, score in particles])
    yield from gallery(request, "particles", cards, run, limit=_MOST_PARTICLES)
    where = f", of the first {_MOST_BINS_OPENED} bins" if len(bins) > _MOST_BINS_OPENED else ""
    yield Text(f"The particles with the highest scores come first{where}." if particles else "")
