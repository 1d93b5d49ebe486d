"""A metric label by label, and why its macro and micro averages differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import align
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.text import plural
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.resampling import generator, label_intervals
from pathforge_core.workspace.scored_run import ScoredRun

_COLUMNS = ["run", "name", "label", "value", "count", "macro", "micro"]


def per_label(scored_runs: Sequence[ScoredRun], metric: Metric) -> pd.DataFrame:
    """Columns: run, name, label, value, count, and the run's macro and micro.

    Runs that cannot give the metric are left out; if none can, the first one's reason is raised.
    """
    rows, refusals = [], []
    for scored in scored_runs:
        try:
            rows += [(scored.id, scored.name, *row) for row in _labels_of(scored, metric)]
        except InputError as error:
            refusals.append(error)
    if refusals and not rows:
        raise refusals[0]
    return pd.DataFrame(rows, columns=_COLUMNS)


@cached
def label_estimates(scored: ScoredRun, metric: Metric) -> pd.DataFrame:
    """Columns: label, low, high, units, and what a unit is called if it is not a single sample.

    It has no row where the run lists no samples.
    """
    if not scored.lists_samples:
        return pd.DataFrame(columns=["low", "high", "units", "unit"], dtype=float).assign(label="")
    aligned = align((scored,))
    units = aligned.strata.units_per_label(len(aligned.labels))
    outcomes, codes = aligned.outcomes(scored, metric.by_label or metric), np.flatnonzero(units > 1)
    table = pd.DataFrame({"label": aligned.labels, "low": np.nan, "high": np.nan, "units": units})
    ends = label_intervals(outcomes, aligned.strata, codes, metric.bounds, generator())
    table.loc[codes, ["low", "high"]] = ends.T
    return table.assign(unit=None if aligned.unit == "sample" else aligned.unit)


def label_sizes(scored: ScoredRun) -> tuple[pd.DataFrame, dict[str, int]]:
    """Count the patients and the samples of each label, and in all. Both go by their nouns.

    A patient with two labels counts for both, and once in all.
    """
    evaluation = scored.evaluate().categorical()
    (units, unit), labels = evaluation.samples.units(), np.take(evaluation.labels, evaluation.truth)
    members = {} if unit == "sample" else {unit: units}
    members[scored.summary.comparability.level or scored.sample_noun] = np.arange(len(units))
    table = pd.DataFrame(members)
    by_label = table.groupby(labels).nunique()
    in_order = by_label.loc[[label for label in evaluation.labels if label in by_label.index]]
    return in_order, {noun: table[noun].nunique() for noun in members}


def weakest_first(table: pd.DataFrame, metric: Metric) -> list[str]:
    """Order the labels of a ``per_label`` table by their mean over its runs."""
    means = table.groupby("label", sort=False)["value"].mean()
    return list(means.sort_values(ascending=metric.sign > 0, kind="stable").index)


def largest_first(table: pd.DataFrame) -> list[str]:
    sizes = table.groupby("label", sort=False)["count"].max()
    return list(sizes.sort_values(ascending=False, kind="stable").index)


def in_order(table: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    return table.sort_values("label", key=pd.Index(labels).get_indexer, kind="stable")


def macro_micro_gap(table: pd.DataFrame) -> pd.DataFrame:
    """Split one run's macro minus micro between its labels. Adds the column ``contribution``.

    A label contributes its extra weight in the macro mean, times its distance from the mean
    weighted by count. Those sum to macro minus that mean, which for all but F1 is the micro.
    """
    share = table["count"] / table["count"].sum()
    distance = table["value"] - (share * table["value"]).sum()
    gap = table.assign(contribution=(1 / len(table) - share) * distance)
    return gap.sort_values("contribution", key=abs, ascending=False)


def _labels_of(scored: ScoredRun, metric: Metric) -> list[tuple[str, float, int, float, float]]:
    if not scored.summary.is_recomputed and (
        saved := scored.run.saved_labels(metric, scored.scope)
    ):
        return [(*label, *scored.summary.saved[metric.key]) for label in saved]
    outcomes = scored.evaluate().outcomes(metric.by_label or metric)
    values, support = outcomes.per_label(outcomes.sums()), outcomes.support().tolist()
    if not (codes := np.flatnonzero(~np.isnan(values)).tolist()):
        noun = scored.task.label
        cause = f"{metric.title} is no mean over {plural(noun)}, so a {noun} has no value of it"
        raise InputError(note("no-label-values", cause, "Choose another metric."))
    macro, micro = outcomes.averages()
    averages = macro, micro if metric.has_both_averages else np.nan
    return [(outcomes.labels[code], values[code], support[code], *averages) for code in codes]
