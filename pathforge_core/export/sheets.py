"""The tables that pages, commands and the report have in common, under readable headings."""

from collections.abc import Sequence

import pandas as pd

from pathforge_core.export.sheet import Sheet
from pathforge_core.types.metric import Metric

LOW, HIGH = "95% low", "95% high"


def ranking_sheet(board: pd.DataFrame, metric: Metric, others: Sequence[Metric] = ()) -> Sheet:
    """Present a ``leaderboard``. A run's name is left out where its settings say the same."""
    own = ["run", "name", "group", "rank", "value", "low", "high", "tied_with_best", "status"]
    settings = [name for name in board if name not in own + [other.key for other in others]]
    told_apart = bool(settings) and not board.duplicated(settings).any()
    is_blank = settings and (board[settings] == "").all(axis=1).any()
    grouped = board["group"][board["group"] != ""].nunique() > 1
    short = [name.rpartition(".")[2] for name in settings]
    headings = {
        **({"group": "Group"} if grouped else {}),
        "rank": "Rank",
        **({} if told_apart and not is_blank else {"name": "Run"}),
        **dict(zip(settings, short if len(set(short)) == len(short) else settings, strict=True)),
        "value": metric.full_title,
        **(
            {"low": LOW, "high": HIGH, "tied_with_best": "Tied with best"} if "low" in board else {}
        ),
        **{other.key: other.title for other in others},
        "status": "Status",
        "run": "Id",
    }
    return Sheet(
        f"ranking_{metric.key}",
        board[list(headings)].rename(columns=headings),
        best={metric.full_title: metric.sign} | {other.title: other.sign for other in others},
        intervals={metric.full_title: (LOW, HIGH)} if "low" in board else {},
        group="Group" if grouped else None,
    )


def titled(name: str, frame: pd.DataFrame, /, **headings: str) -> Sheet:
    """Keep the columns that are given headings, in that order."""
    return Sheet(name, frame[list(headings)].rename(columns=headings))
