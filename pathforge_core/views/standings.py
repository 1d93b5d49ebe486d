"""How do all these runs stand, and against a baseline? The ``compare`` command's question."""

from collections.abc import Iterator, Sequence

from pathforge_core.comparison import estimates
from pathforge_core.model.metric import Metric
from pathforge_core.views import methods
from pathforge_core.views.cautions import explained
from pathforge_core.views.sheet import BOUNDS, Sheet
from pathforge_core.views.trained.ranking import NO_INTERVALS
from pathforge_core.views.view import Block, Records, Table, View, caution
from pathforge_core.workspace.entry import Entry

DIFFERENCE_TITLES = {
    "difference": "Difference",
    "difference_low": "Difference low",
    "difference_high": "Difference high",
    "p": "p (Holm)",
}
DIFFERENCE_INTERVAL = {"difference": ("difference_low", "difference_high")}


def standings(entries: Sequence[Entry], metric: Metric, baseline: Entry | None) -> View:
    return View(list(_blocks(entries, metric, baseline)))


def _blocks(entries: Sequence[Entry], metric: Metric, baseline: Entry | None) -> Iterator[Block]:
    table, families, refusals = estimates.standings(entries, metric, baseline)
    yield from refusals
    if entries and not entries[0].task.has_samples:
        yield caution(NO_INTERVALS, "note")
    for family in families:
        yield from methods.unevenness(family)
        yield from methods.resampling(family)
    if any(entry.result(metric).remark for entry in entries):
        yield caution(explained(entries, metric), "note")
    yield Records(table)
    group = "group" if table["group"].nunique() > 1 else None
    titles = {"group": "Group"} if group else {}
    titles |= {"name": "Run", "n": "n", "value": metric.full_heading, **BOUNDS}
    titles |= {"tied_with_best": "Tied with best", **DIFFERENCE_TITLES, "run": "Id"}
    intervals = {"value": ("low", "high")} | (DIFFERENCE_INTERVAL if baseline else {})
    layout = {"best": {"value": metric.sign}, "intervals": intervals, "group": group}
    yield Table(
        Sheet.of(f"compare_{metric.key}", table, titles, finer=["p"], clerical=["run"], **layout)
    )
