"""A classifier of two classes, with its predictions at a cut-off."""

from dataclasses import dataclass, field, replace
from typing import NoReturn, Self

import numpy as np

from pathforge_core.model.evaluation import CategoricalEvaluation, Evaluation
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.run import value_of
from pathforge_core.model.run_summary import Value
from pathforge_core.runtime.cache import cached
from pathforge_core.workspace.scored_run import ScoredRun


@dataclass(frozen=True, slots=True)
class AtCutOff(ScoredRun):
    """A sample is predicted positive if its score is at least ``cut_off``."""

    cut_off: float = field(kw_only=True)
    #: The metric whose target the cut-off was fitted to reach on these very samples, if any.
    fitted_to: str = field(default="", kw_only=True)

    def evaluate(self) -> Evaluation:
        return _at_cut_off(self.run.evaluate(self.scope), self.cut_off)

    def samples(self) -> CategoricalEvaluation:
        return _at_cut_off(self.run.load(self.scope), self.cut_off)

    def result(self, metric: Metric) -> Value:
        return adjusted_value(self, metric)


@dataclass(frozen=True, slots=True)
class WithoutCutOff(ScoredRun):
    """A run that can get no cut-off. It has no results, as its own would pass for those at one."""

    problem: Problem = field(kw_only=True)

    @classmethod
    def of(cls, scored: ScoredRun, problem: Problem) -> Self:
        problem = scored.run.attribute(problem)
        summary = replace(scored.summary, is_recomputed=False, saved={}, problems=(problem,))
        return cls(scored.run, scored.name, scored.scope, summary, problem=problem)

    def evaluate(self) -> NoReturn:
        raise InputError(self.problem)

    def samples(self) -> NoReturn:
        raise InputError(self.problem)


def is_by_design(scored: ScoredRun, metric: Metric) -> bool:
    """Return whether the value only reflects the cut-off's target, so that it ranks nothing."""
    return isinstance(scored, AtCutOff) and scored.fitted_to == metric.key


def _at_cut_off(uncut: Evaluation, cut_off: float) -> CategoricalEvaluation:
    predictions = (evaluation := uncut.categorical()).predict(0)
    risks, positive = predictions.risks(), predictions.positive_class()
    is_called = risks >= cut_off
    return evaluation.with_decisions(
        replace(
            predictions.decisions,
            predicted=np.where(is_called, positive, 1 - positive),
            confidence=np.where(is_called, risks, 1 - risks),
        )
    )


@cached
def adjusted_value(scored: ScoredRun, metric: Metric) -> Value:
    """Compute a metric of a run whose predictions a cut-off or thresholds have replaced."""
    if not (scored.summary.is_recomputed and scored.could_have(metric)):
        return Value()
    try:
        return value_of(scored.run, scored.evaluate(), metric)
    except InputError as error:
        return Value(lack=scored.run.attribute(error.problem))


def two_by_two(scored: ScoredRun) -> dict[str, int]:
    """Count the true and false positives and negatives. An abstention is a false prediction."""
    predictions = scored.evaluate().categorical().predict(0)
    decisions = predictions.decisions
    is_positive, is_right = decisions.truth == predictions.positive_class(), decisions.correct
    return {
        "true_positives": int((is_positive & is_right).sum()),
        "false_negatives": int((is_positive & ~is_right).sum()),
        "false_positives": int((~is_positive & ~is_right).sum()),
        "true_negatives": int((~is_positive & is_right).sum()),
    }
