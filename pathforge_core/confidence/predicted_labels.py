"""Each sample's predicted label, before or after thresholds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.confidence.cut_offs import adjusted_value
from pathforge_core.confidence.out_of_distribution import out_of_distribution_of
from pathforge_core.confidence.threshold_config import ThresholdConfig
from pathforge_core.confidence.thresholds import scored_after, thresholds_of
from pathforge_core.model.decisions import ABSTAIN, UNCLASSIFIED
from pathforge_core.model.evaluation import Evaluation, fingerprint
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.run_summary import Value
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.confusion import Confusion, unused
from pathforge_core.workspace.scored_run import ScoredRun


class DecisionConfig(NamedTuple):
    """How a run's output becomes predicted labels: the cutoff k and, optionally, thresholds."""

    k: int = 0
    threshold_config: ThresholdConfig | None = None

    def abstention(self, scored: ScoredRun) -> str:
        """Return the name for "no prediction"."""
        name = UNCLASSIFIED if self.threshold_config else scored.task.abstention
        return unused(name, scored.run.load(scored.scope).categorical().labels)

    def applied(self, scored: ScoredRun) -> ScoredRun:
        """Return a view of the run whose predictions are those after thresholds."""
        if not self.threshold_config:
            return scored
        fields = scored.run, scored.name, scored.scope, scored.summary
        return _Thresholded(*fields, k=self.k, threshold_config=self.threshold_config)

    def problems(self, scored_runs: Sequence[ScoredRun]) -> list[Problem]:
        """List the problems with each run's thresholds, and differences that bias a comparison."""
        if not self.threshold_config:
            return []
        chosen = []
        for scored in scored_runs:
            with suppress(InputError):  # Reported when its predictions are requested.
                chosen.append(thresholds_of(scored, self.k, self.threshold_config))
        problems = [
            replace(problem, file=f"{each.scored.name}: {problem.file}".removesuffix(": "))
            for each in chosen
            for problem in each.problems
        ]
        unfair = "A difference may come from that, not from the method."
        if len(rules := dict.fromkeys(each.decider.rule for each in chosen)) > 1:
            cause = "The runs have different decision rules"
            problems.append(warn("decisions-differ", cause, unfair, found=rules))
        overridden = [each.scored.name for each in chosen if each.threshold_config.overrides]
        if len(overridden) == 1 and len(chosen) > 1:
            problems.append(
                warn("overrides-for-one", f"The overrides apply to {overridden[0]} alone", unfair)
            )
        return problems

    def confusion(self, scored: ScoredRun) -> Confusion:
        decisions = self.applied(scored).evaluate().categorical().decisions(self.k)
        return Confusion.of(
            decisions, self.abstention(scored), bool(self.threshold_config or self.k)
        )


@dataclass(frozen=True, slots=True)
class _Thresholded(ScoredRun):
    k: int = field(kw_only=True)
    threshold_config: ThresholdConfig = field(kw_only=True)

    def evaluate(self) -> Evaluation:
        scored = ScoredRun(self.run, self.name, self.scope, self.summary)
        evaluation = scored.evaluate().categorical()
        rows, decisions = scored_after(scored, self.k, self.threshold_config)
        return evaluation.take(rows).with_decisions(decisions)

    def result(self, metric: Metric) -> Value:
        return adjusted_value(self, metric)

    @property
    def sample_set(self) -> str:
        """Thresholds that are fitted on a holdout leave fewer samples to score."""
        return fingerprint(self.evaluate().keys())


@cached
def predicted_labels(scored: ScoredRun, decision_config: DecisionConfig) -> pd.DataFrame:
    """Return each sample's prediction, indexed by its row in the evaluation.

    Columns: query, label, predicted, confidence, correct. Without true labels, label is empty
    and correct is None.
    """
    evaluation = scored.samples()
    decisions, rows = evaluation.decisions(decision_config.k), np.arange(len(evaluation.samples))
    if decision_config.threshold_config:
        rows, decisions = scored_after(scored, decision_config.k, decision_config.threshold_config)
    names = np.array([*decisions.labels, decision_config.abstention(scored)], object)
    columns = {
        "query": evaluation.samples.take(rows).ids(),
        "label": names[decisions.truth] if evaluation.is_labelled else "",
        "predicted": names[decisions.predicted],
        "confidence": decisions.confidence,
        "correct": decisions.correct if evaluation.is_labelled else None,
    }
    return pd.DataFrame(columns, index=rows)


@cached
def out_of_distribution_labels(scored: ScoredRun, decision_config: DecisionConfig) -> pd.DataFrame:
    """Like ``predicted_labels``, for the samples whose true label is not a class of the model.

    Such a sample counts as correct if it is rejected.
    """
    if not (out_of_distribution := scored.samples().out_of_distribution):
        return predicted_labels(scored, decision_config).head(0)
    rejected = decision_config.threshold_config and out_of_distribution_of(
        scored, decision_config.threshold_config
    )
    decisions = rejected.unknown if rejected else out_of_distribution.decisions(decision_config.k)
    names = np.array([*decisions.labels, decision_config.abstention(scored)], object)
    columns = {
        "query": out_of_distribution.samples.ids(),
        "label": out_of_distribution.samples.texts_of(out_of_distribution.outside_labels),
        "predicted": names[decisions.predicted],
        "confidence": decisions.confidence,
        "correct": decisions.predicted == ABSTAIN,
    }
    return pd.DataFrame(columns)


def predicted_label_tables(scored: ScoredRun, config: DecisionConfig) -> list[pd.DataFrame]:
    """Return ``predicted_labels`` and ``out_of_distribution_labels``, which cover all samples."""
    return [predicted_labels(scored, config), out_of_distribution_labels(scored, config)]


def matching(
    table: pd.DataFrame, *, label: str = "", predicted: str = "", query: str = ""
) -> pd.DataFrame:
    """Filter a table of predicted labels.

    ``query`` is an exact id or, if none matches, a case-insensitive part of one.
    """
    if query := query.strip():
        exact = table["query"] == query
        table = table[
            exact if exact.any() else table["query"].str.contains(query, False, regex=False)
        ]
    if label:
        table = table[table["label"] == label]
    if predicted:
        table = table[table["predicted"] == predicted]
    return table


def mistakes_first(table: pd.DataFrame) -> pd.DataFrame:
    """Sort errors before correct predictions, each by descending confidence."""
    return table.sort_values(["correct", "confidence"], ascending=[True, False], kind="stable")
