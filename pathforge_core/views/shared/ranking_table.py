"""The ranking as a table, for any task, and the legend of its statuses."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import pandas as pd

from pathforge_core.comparison.ranking import column_of
from pathforge_core.confidence.cut_offs import is_by_design
from pathforge_core.model.identity import tag_of
from pathforge_core.model.metric import Metric
from pathforge_core.model.run_summary import Status
from pathforge_core.views.blocks.sheet import BOUNDS, Sheet
from pathforge_core.views.blocks.view import Plot, Table, TableStyle
from pathforge_core.views.shared.cautions import positive_note
from pathforge_core.views.shared.request import MOST_SELECTED, Request
from pathforge_core.workspace.naming import varying_settings

STATUSES: dict[Status, str] = {
    "verified": "saved and recomputed values agree, to 1e-9 or to a summary's precision",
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
_MAX_SETTINGS = 6
#: The widths in pixels at which the stylesheet can replace the settings with the run's name.
_WIDTHS = (800, 980, 1140, 1350, 1600)
#: The pixels taken by the checkbox, the rank, the value, its plot, its interval, tie and time.
_FIXED_WIDTH = 490
_CHARACTER_WIDTH = 6.5
_LONG_FRACTION = re.compile(r"-?[0-9]+\.[0-9]{9,}(e-?[0-9]+)?")


def legend(board: pd.DataFrame) -> str:
    present = board["status"].value_counts()
    return " ".join(
        f"{present[name]:,} {name}: {STATUSES[name]}." for name in STATUSES if name in present
    )


def ranking_table(request: Request, board: pd.DataFrame, others: Sequence[Metric]) -> Table:
    """Lay out a leaderboard, with ``others`` as further metrics.

    Where there is room, each setting in the runs' names gets a column, which is easier to scan.
    """
    metric, run_set = request.metric, request.run_set
    runs = [scored.run for scored in request.filtered_runs]
    varying = varying_settings(runs)
    in_names = run_set.naming.settings if len(run_set.runs) > 1 else ()
    # Runs from different tools would leave most of those columns empty.
    filled = sum(name in run.settings for run in runs for name in in_names)
    splits_names = 1 < len(in_names) <= _MAX_SETTINGS and filled > len(runs) * len(in_names) * 2 / 3
    shown: Sequence[str] = ()
    if splits_names:
        shown = in_names
    elif all(run.identity.goes_by_nickname for run in runs):
        shown = varying[:_MAX_SETTINGS]
    settings = list(dict.fromkeys([*varying, *shown]))
    group = "group" if len(request.groups) > 1 else None
    before = ({"group": "Group"} if group else {}) | {"rank": "Rank", "name": "Run"}
    after = {"value": metric.full_heading}
    after |= {**BOUNDS, "tied_with_best": "Tied with best"} if "low" in board else {}
    after |= {column_of(other): other.heading for other in others}
    after |= {"finished": "Finished", "status": "Status", "error": "Error", "run": "Id"}
    shown_metrics = {"value": metric} | {column_of(other): other for other in others}
    by_id = {run.id: run.settings for run in runs}
    cells = {
        name: [brief(run_set.display_name(by_id[id].get(name, ""))) for id in board["run"]]
        for name in settings
    }
    titles = _setting_titles(settings, [*before.values(), *after.values()])
    sheet = Sheet.of(
        f"ranking_{metric.key}",
        board.assign(**cells, finished=board["run"].map(_finishing_times(request))),
        before | titles | after,
        best={
            key: each.sign
            for key, each in shown_metrics.items()
            if not any(is_by_design(scored, each) for scored in request.filtered_runs)
        },
        intervals={"value": ("low", "high")} if "low" in board else {},
        group=group,
        subheadings={
            key: positive_note(request.filtered_runs, each) for key, each in shown_metrics.items()
        },
        clerical=("finished", "status", "run", *(["error"] if "error" in board else []), *settings),
    )
    hidden = ["group", "run", *(name for name in settings if name not in shown)]
    if board["status"].isin(["verified", "computed"] if "low" in board else ["saved"]).all():
        hidden.append("status")
    styles = dict.fromkeys((*shown, "rank"), "wide")
    styles |= {"name": "name", "tied_with_best": "wide tied", "error": "wide quiet clipped"}
    styles |= {"finished": "wide quiet"}
    if splits_names:
        columns = [[titles[name], *cells[name]] for name in shown]
        columns += [[*other.heading.split(), "0.000"] for other in others]
        columns += [] if "status" in hidden else [list(board["status"])]
        if width := _needed_width(columns):
            styles |= dict.fromkeys(shown, f"wide needs-{width}")
            styles["name"] = f"name narrow needs-{width}"
        else:
            hidden += shown
    has_colors = request.ticked or len(run_set.runs) <= MOST_SELECTED
    layout = TableStyle(
        hidden=tuple(hidden),
        styles=styles,
        plot=Plot("value", "tied_with_best", colors=request.colors if has_colors else {}),
        ticked=request.ticked,
    )
    return Table(sheet, _FIRST_ROWS, style=layout, key="ranking")


def _finishing_times(request: Request) -> dict[str, str]:
    """Say when each run's results were written, and whether that is news to a link's reader."""
    known, times = set(filter(None, request.choices.text("since").split("."))), {}
    for run in (scored.run for scored in request.filtered_runs):
        is_new = known and not known.issuperset(map(tag_of, run.source_ids))
        time = f"{datetime.fromtimestamp(run.finished):%Y-%m-%d %H:%M}" if run.finished else ""
        times[run.id] = f"{time} (new)" if is_new else time
    return times


def _needed_width(columns: Sequence[Sequence[str]]) -> int | None:
    """Return the narrowest of ``_WIDTHS`` that has room for these further columns of text."""
    needed = _FIXED_WIDTH + sum(_CHARACTER_WIDTH * max(map(len, each)) + 11 for each in columns)
    return next((width for width in _WIDTHS if width >= needed), None)


def brief(value: str) -> str:
    """Round a long decimal fraction, such as a sampled hyperparameter, to four digits."""
    return f"{float(value):.4g}" if _LONG_FRACTION.fullmatch(value) else value


def _setting_titles(names: Sequence[str], taken: Sequence[str]) -> dict[str, str]:
    """Title each setting by the end of its dotted name, or in full if that would be ambiguous."""
    endings = {name: name.rpartition(".")[2] for name in names}
    counts = Counter([*endings.values(), *taken])
    full_names = {name: f"{name} (setting)" if name in taken else name for name in names}
    return {
        name: ending if counts[ending] == 1 else full_names[name]
        for name, ending in endings.items()
    }
