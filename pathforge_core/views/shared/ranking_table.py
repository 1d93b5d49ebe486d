"""The ranking as a table, for any task, and the words under it."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from pathforge_core.comparison.ranking import column_of
from pathforge_core.model.metric import Metric
from pathforge_core.model.run_summary import Status
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet
from pathforge_core.views.blocks.view import Plot, Table, TableStyle
from pathforge_core.views.shared.request import MOST_SELECTED, Request
from pathforge_core.workspace.naming import varying_settings

STATUSES: dict[Status, str] = {
    "verified": "saved and recomputed values agree to 1e-9",
    "differs": "saved and recomputed values disagree; the recomputed ones are shown",
    "computed": "there is nothing saved to check against",
    "saved": "only saved values, if any: not recomputed yet, no labels, or just a summary",
    "unlabelled": "predictions without true labels",
    "unreadable": "a file is missing, damaged or unclear",
    "failed": "it stopped with an error",
    "no result": "it ended without a value: pruned, or crashed in training",
    "pruned": "the study stopped it early",
    "skipped": "PathForge passed over it",
    "running": "it has started, and saved no result yet",
    "waiting": "it has not started",
}
_FIRST_ROWS = 30
_MOST_PARTS = 6
_LONG_FRACTION = re.compile(r"-?[0-9]+\.[0-9]{9,}(e-?[0-9]+)?")


def legend(board: pd.DataFrame) -> str:
    present = board["status"].value_counts()
    return " ".join(
        f"{present[name]:,} {name}: {STATUSES[name]}." for name in STATUSES if name in present
    )


def ranking_table(request: Request, board: pd.DataFrame, others: Sequence[Metric]) -> Table:
    """On a wide screen a name's parts stand in columns of their own, which are easier to scan."""
    metric, run_set, runs = (
        request.metric,
        request.run_set,
        [scored.run for scored in request.listed],
    )
    varying = varying_settings(runs)
    parts = run_set.naming(request.listed).settings * (len(runs) > 1)
    # Runs of different makes would leave most of those columns empty.
    filled = sum(part in run.settings for run in runs for part in parts)
    in_parts = 1 < len(parts) <= _MOST_PARTS and filled > len(runs) * len(parts) * 2 / 3
    are_numbered = all(run.identity.goes_by_nickname for run in runs)
    shown = parts if in_parts else varying[:_MOST_PARTS] * are_numbered
    settings = list(dict.fromkeys([*varying, *shown]))
    group = "group" if len(request.groups) > 1 else None
    before = ({"group": "Group"} if group else {}) | {"rank": "Rank", "name": "Run"}
    after = {"value": metric.full_heading}
    after |= {**BOUNDS, "tied_with_best": "Tied with best"} if "low" in board else {}
    after |= {column_of(other): other.heading for other in others}
    after |= {"status": "Status", "error": "Error", "run": "Id"}
    by_id = {run.id: run.settings for run in runs}
    cells = {
        name: [brief(run_set.called(by_id[id].get(name, ""))) for id in board["run"]]
        for name in settings
    }
    sheet = Sheet.of(
        f"ranking_{metric.key}",
        board.assign(**cells),
        before | _setting_titles(settings, [*before.values(), *after.values()]) | after,
        best={"value": metric.sign} | {column_of(other): other.sign for other in others},
        intervals={"value": ("low", "high")} if "low" in board else {},
        group=group,
        clerical=("status", "run", *["error"] * ("error" in board), *settings),
    )
    is_plain = board["status"].isin(["verified", "computed"] if "low" in board else ["saved"]).all()
    has_colors = request.ticked or len(run_set.runs) <= MOST_SELECTED
    unseen = (name for name in settings if name not in shown)
    layout = TableStyle(
        hidden=("group", "run", *unseen, *["status"] * bool(is_plain)),
        styles=dict.fromkeys((*shown, "rank", "tied_with_best"), "wide")
        | {"name": "name narrow" if in_parts else "name", "error": "wide quiet clipped"},
        plot=Plot("value", "tied_with_best", colors=request.colors if has_colors else {}),
        ticked=request.ticked,
    )
    return Table(sheet, _FIRST_ROWS, style=layout, key="ranking")


def brief(value: str) -> str:
    """Round a parameter that a sampler drew."""
    return f"{float(value):.4g}" if _LONG_FRACTION.fullmatch(value) else value


def _setting_titles(names: Sequence[str], taken: Sequence[str]) -> dict[str, str]:
    """Head each setting by its last part, or by more where a title would otherwise repeat."""
    endings = {name: name.rpartition(".")[2] for name in names}
    times = Counter([*endings.values(), *taken])
    wholes = {name: f"{name} (setting)" if name in taken else name for name in names}
    return {
        name: ending if times[ending] == 1 else wholes[name] for name, ending in endings.items()
    }
