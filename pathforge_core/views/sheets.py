"""The tables that pages, commands and the report have in common, under readable headings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pathforge_core.model.metric import Metric
from pathforge_core.views.sheet import INTERVAL, P_VALUE, Sheet

LOW, HIGH = "95% low", "95% high"
_DIFFERENCE = {
    "difference": "Difference",
    "difference_low": "Difference low",
    "difference_high": "Difference high",
    "p": P_VALUE,
}
_DIFFERENCE_INTERVAL = {"Difference": ("Difference low", "Difference high")}


def ranking_sheet(board: pd.DataFrame, metric: Metric, others: Sequence[Metric] = ()) -> Sheet:
    """Present a ``leaderboard``. A run's name is left out where its settings say the same."""
    own = ["run", "name", "group", "rank", "value", "low", "high", "tied_with_best", "status"]
    settings = [name for name in board if name not in own + [other.key for other in others]]
    told_apart = bool(settings) and not board.duplicated(settings).any()
    is_blank = settings and (board[settings] == "").all(axis=1).any()
    grouped = board["group"][board["group"] != ""].nunique() > 1
    before = {
        **({"group": "Group"} if grouped else {}),
        "rank": "Rank",
        **({} if told_apart and not is_blank else {"name": "Run"}),
    }
    after = {
        "value": metric.full_title,
        **(
            {"low": LOW, "high": HIGH, "tied_with_best": "Tied with best"} if "low" in board else {}
        ),
        **{other.key: other.title for other in others},
        "status": "Status",
        "run": "Id",
    }
    headings = before | _setting_headings(settings, [*before.values(), *after.values()]) | after
    return Sheet(
        f"ranking_{metric.key}",
        board[list(headings)].rename(columns=headings),
        best={metric.full_title: metric.sign} | {other.title: other.sign for other in others},
        intervals={metric.full_title: (LOW, HIGH)} if "low" in board else {},
        group="Group" if grouped else None,
    )


def _setting_headings(settings: Sequence[str], taken: Sequence[str]) -> dict[str, str]:
    """Head each setting by its last part, or by more where a heading would otherwise repeat."""
    short = [name.rpartition(".")[2] for name in settings]
    times, headings = Counter([*short, *taken, INTERVAL]), {}
    for name, ending in zip(settings, short, strict=True):
        whole = f"{name} (setting)" if name in (*taken, INTERVAL) else name
        headings[name] = ending if times[ending] == 1 else whole
    return headings


def titled(name: str, frame: pd.DataFrame, /, **headings: str) -> Sheet:
    """Keep the columns that are given headings, in that order."""
    return Sheet(name, frame[list(headings)].rename(columns=headings))


def of_runs(name: str, frame: pd.DataFrame, /, **headings: str) -> Sheet:
    """As ``titled``, with the runs' names in front if there are several."""
    several = {"name": "Run"} if frame["run"].nunique() > 1 else {}
    return titled(name, frame, **several, **headings)


def per_class_sheet(table: pd.DataFrame) -> Sheet:
    headings = {"precision": "Precision", "recall": "Recall", "f1": "F1", "support": "Support"}
    return of_runs("per_class", table, label="Class", **headings)


def totals_sheet(table: pd.DataFrame) -> Sheet:
    return of_runs(
        "threshold_totals",
        table,
        stage="Thresholds",
        kept="Share kept",
        precision="Right among the kept",
        accuracy="Accuracy",
        macro_precision="Macro precision",
        macro_f1="Macro F1",
    )


def class_threshold_sheet(table: pd.DataFrame) -> Sheet:
    headings = {
        "label": "Class",
        "threshold": "Threshold",
        "support": "Support",
        "kept": "Kept",
        "precision_before": "Precision before",
        "precision": "Precision",
        "precision_cross_validated": "Precision, CV",
        "recall": "Recall",
        "f1_before": "F1 before",
        "f1": "F1",
        "f1_cross_validated": "F1, CV",
        "remark": "Remark",
    }
    return titled("thresholds", table, **{key: headings[key] for key in headings if key in table})


def calibration_sheet(table: pd.DataFrame) -> Sheet:
    headings = {
        "stage": "Scaling",
        "temperature": "T",
        "ece": "ECE",
        "nll": "NLL",
        "brier": "Brier",
    }
    return replace(of_runs("calibration", table, **headings), decimals=4)


def outsider_sheet(table: pd.DataFrame) -> Sheet:
    return titled(
        "out_of_distribution",
        table,
        temperature="T",
        auroc="AUROC",
        confidence_known="Confidence, known",
        confidence_unknown="Confidence, unknown",
        rejected_known="Rejected, known",
        rejected_unknown="Rejected, unknown",
    )


def standings_sheet(table: pd.DataFrame, metric: Metric) -> Sheet:
    """Present ``compare_all``."""
    grouped = table["group"].nunique() > 1
    headings = {"group": "Group"} if grouped else {}
    headings |= {"name": "Run", "n": "n", "value": metric.full_title, "low": LOW, "high": HIGH}
    headings |= {"tied_with_best": "Tied with best"} | (_DIFFERENCE if "p" in table else {})
    return replace(
        titled(f"compare_{metric.key}", table, **headings, run="Id"),
        best={metric.full_title: metric.sign},
        intervals={metric.full_title: (LOW, HIGH)} | (_DIFFERENCE_INTERVAL if "p" in table else {}),
        group="Group" if grouped else None,
    )


def comparison_sheet(table: pd.DataFrame) -> Sheet:
    """Present ``across_metrics``. The baseline's rows have no difference."""
    is_baseline = table["run"] == table["run"].iloc[0]
    table = table.assign(**{column: table[column].mask(is_baseline) for column in _DIFFERENCE})
    headings = {"metric": "Metric", "name": "Run", "value": "Value", "low": LOW, "high": HIGH}
    return replace(
        titled("comparison", table, **headings, **_DIFFERENCE),
        best={"Value": table["sign"].to_numpy()},
        intervals={"Value": (LOW, HIGH), **_DIFFERENCE_INTERVAL},
        group="Metric",
    )


def settings_sheet(table: pd.DataFrame, baseline: str) -> Sheet:
    """Present ``differing_settings``."""
    roles = ["baseline" if run == baseline else "" for run in table["run"]]
    headings = {name: f"{name} (setting)" for name in table if name == "Role"} | {"name": "Role"}
    return Sheet("settings", table.assign(name=roles).drop(columns="run").rename(columns=headings))


def label_difference_sheet(table: pd.DataFrame, unit: str) -> Sheet:
    headings = {"label": "Label", "count": "n", "units": f"{unit.title()}s", "baseline": "Baseline"}
    headings |= {"value": "This run", "difference": "Difference", "low": LOW, "high": HIGH}
    return replace(
        of_runs("label_differences", table, **headings), intervals={"Difference": (LOW, HIGH)}
    )


def breakdown_sheet(table: pd.DataFrame, column: str, unit: str, metric: Metric) -> Sheet:
    headings = {"slice": f"By {column}", "n": "n", "units": f"{unit.title()}s", "labels": "Labels"}
    sheet = of_runs("breakdown", table, **headings, value=metric.full_title, low=LOW, high=HIGH)
    best, intervals = {metric.full_title: metric.sign}, {metric.full_title: (LOW, HIGH)}
    return replace(sheet, best=best, intervals=intervals, group=headings["slice"])


def leakage_sheet(table: pd.DataFrame, metric: Metric) -> Sheet:
    return titled(
        "leakage",
        table,
        name="Run",
        exclusion="Exclusion",
        itself="Itself",
        same_case="Its case",
        same_patient="Its patient",
        value=metric.title,
        value_without="Without them",
        short="Short lists",
    )


def site_sheet(table: pd.DataFrame) -> Sheet:
    headings = {"name": "Run", "observed": "Observed", "expected": "Expected", "excess": "Excess"}
    sheet = titled("site_bias", table, **headings, low=LOW, high=HIGH, biased="Biased")
    return replace(sheet, intervals={"Excess": (LOW, HIGH)})


def effects_sheet(table: pd.DataFrame, metric: Metric) -> Sheet:
    headings = {"setting": "Setting", "value": "Value", "against": "Instead of"}
    headings |= {
        "effect": f"Change in {metric.full_title}",
        "pairs": "Pairs",
        "better": "Better in",
    }
    return titled("effects", table, **headings)
