"""A metric label by label, and why its macro and micro averages differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.tasks.retrieval.run import RetrievalRun
from pathforge_core.workspace.entry import Entry

_COLUMNS = ["run", "name", "label", "value", "count", "macro", "micro"]


def per_label(entries: Sequence[Entry], metric: Metric) -> pd.DataFrame:
    """Columns: run, name, label, value, count, and the run's macro and micro.

    Runs that cannot give the metric are left out; if none can, the first one's reason is raised.
    """
    if metric.name == "ece":
        cause = "ECE is taken over ranges of confidence, so a label has no value of it"
        raise InputError(Problem(cause, "Choose another metric, or see Calibration.", "note"))
    rows, refusals = [], []
    for entry in entries:
        try:
            rows += [(entry.id, entry.name, *row) for row in _labels_of(entry, metric)]
        except InputError as error:
            refusals.append(error)
    if refusals and not rows:
        raise refusals[0]
    return pd.DataFrame(rows, columns=_COLUMNS)


def weakest_first(table: pd.DataFrame, metric: Metric) -> list[str]:
    """Order the labels of a ``per_label`` table by their mean over its runs."""
    means = table.groupby("label", sort=False)["value"].mean()
    return list(means.sort_values(ascending=metric.sign > 0, kind="stable").index)


def largest_first(table: pd.DataFrame) -> list[str]:
    sizes = table.groupby("label", sort=False)["count"].max()
    return list(sizes.sort_values(ascending=False, kind="stable").index)


def in_order(table: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    return table.sort_values("label", key=pd.Index(labels).get_indexer, kind="stable")


def headline(table: pd.DataFrame, metric: Metric) -> str:
    means = table.groupby("label")["value"].mean()
    weakest = [f"{label} ({means[label]:.2f})" for label in weakest_first(table, metric)[:3]]
    over = ", on average over these runs" if table["run"].nunique() > 1 else ""
    return f"Weakest by {metric.label_title}{over}: {', '.join(weakest)}."


def macro_micro_gap(table: pd.DataFrame) -> pd.DataFrame:
    """Split one run's macro minus micro between its labels. Adds the column ``contribution``.

    A label contributes its extra weight in the macro mean, times its distance from the mean
    weighted by count. Those sum to macro minus that mean, which for all but F1 is the micro.
    """
    share = table["count"] / table["count"].sum()
    distance = table["value"] - (share * table["value"]).sum()
    gap = table.assign(contribution=(1 / len(table) - share) * distance)
    return gap.sort_values("contribution", key=abs, ascending=False)


def gap_sentence(gap: pd.DataFrame) -> str:
    macro, micro = gap["macro"].iloc[0], gap["micro"].iloc[0]
    sentence = f"Macro {macro:.3f} minus micro {micro:.3f} is {macro - micro:+.3f}."
    if abs((top := gap.iloc[0])["contribution"]) >= 5e-4:
        sentence += (
            f" The largest part, {top['contribution']:+.3f}, comes from {top['label']} "
            f"({top['value']:.3f}, n = {top['count']:,})."
        )
    if abs(rest := macro - micro - gap["contribution"].sum()) >= 5e-4:
        sentence += f" A further {rest:+.3f} belongs to no label: this micro pools all predictions."
    return sentence


def _labels_of(entry: Entry, metric: Metric) -> list[tuple[str, float, int, float, float]]:
    run = entry.run
    if isinstance(run, RetrievalRun) and not run.scorecard(entry.scope).scored:
        saved = run.payloads([metric], entry.scope)[metric.key]
        if saved and saved.get("per_label"):
            counts = saved.get("counts_per_label", {})
            return [
                (label, value, counts.get(label, 0), saved["macro"], saved["micro"])
                for label, value in saved["per_label"].items()
            ]
    # A weighted mean is neither of the two averages, and its labels' values are plain F1.
    shown = Metric("macro_f1") if metric.name == "weighted_f1" else metric
    outcomes = entry.evaluate().outcomes(shown)
    sums, support = outcomes.sums(), outcomes.support().tolist()
    values = outcomes.per_label(sums)
    macro, micro = (
        float(outcomes.averaged(sums, "macro")),
        float(outcomes.averaged(sums, "micro")),
    )
    return [
        (outcomes.labels[code], values[code], support[code], macro, micro)
        for code in np.flatnonzero(~np.isnan(values)).tolist()
    ]
