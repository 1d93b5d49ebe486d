"""A run together with its display name, its scope and its summary."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from pathforge_core.model.evaluation import CategoricalEvaluation, Evaluation
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.run import Run
from pathforge_core.model.run_summary import RunSummary, Value, Values
from pathforge_core.model.samples import LEVELS
from pathforge_core.model.scope import Pairs, Scope
from pathforge_core.model.task import Task
from pathforge_core.tasks.retrieval.ranked import RankedRun
from pathforge_core.tasks.retrieval.scores import HitScores


@dataclass(frozen=True, slots=True)
class ScoredRun:
    run: Run
    name: str
    scope: Scope
    summary: RunSummary = field(hash=False)
    #: Precomputed metric values. Others are computed on request.
    values: Values = field(default_factory=dict, compare=False)
    _computed: dict[str, Value] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def id(self) -> str:
        return self.run.id

    @property
    def task(self) -> Task:
        return self.run.task

    @property
    def sample_noun(self) -> str:
        """The noun for one sample, such as "slide" where the level is known."""
        return self.summary.granularity.level or self.task.sample

    @property
    def level(self) -> str:
        """``tile``, ``slide``, ``patient``, or ``sample`` if it is none of those or is unknown."""
        level = self.summary.granularity.level or self.summary.comparability.level
        return level if level in ("tile", "slide", "patient") else "sample"

    @property
    def is_of_patients(self) -> bool:
        """Whether its samples are known to be tissue, to which no plankton lab's rule applies."""
        return self.level != "sample" or not set(LEVELS).isdisjoint(
            self.samples().samples.table.columns
        )

    @property
    def sample_set(self) -> str:
        """A fingerprint of its samples, or else its experiment. It is blank if both are unknown."""
        return self.summary.comparability.samples or self.summary.comparability.experiment

    @property
    def lists_samples(self) -> bool:
        """Whether per-sample results are available, rather than only saved metrics."""
        return self.summary.is_recomputed and self.run.lists_samples

    def finalize(self) -> Self:
        """Wait for the run to be scored."""
        return (
            self if self.summary.is_final else replace(self, summary=self.run.summarize(self.scope))
        )

    def within(self, slices: Pairs) -> Self:
        """Return the run on another subgroup."""
        scope = self.scope._replace(slices=slices)
        return replace(self, scope=scope, summary=self.run.summarize(scope), values={})

    def by_class(self) -> "ScoredRun":
        """Return the run without its class map."""
        run = replace(self.run, groups=())
        return ScoredRun(run, self.name, self.scope, run.summarize(self.scope))

    def could_have(self, metric: Metric) -> bool:
        """Return whether the metric is one of this run's task. A trained model may log any."""
        return metric.name in self.task.metrics or not self.task.has_samples

    def result(self, metric: Metric) -> Value:
        """Return the recomputed value, else the saved one, else NaN."""
        if not self.summary.is_recomputed:
            return Value(*self.summary.saved.get(metric.key, ()))
        if not self.could_have(metric):
            return Value()
        if precomputed := self.values.get(metric.key):
            return precomputed
        if (known := self._computed.get(metric.key)) is None:
            k_values = range(metric.k, metric.k + 1)
            known = self.run.values((metric.name,), k_values, self.scope)[metric.key]
            self._computed[metric.key] = known
        return known

    def value(self, metric: Metric) -> float:
        result = self.result(metric)
        return result.macro if metric.average == "macro" else result.micro

    def evaluate(self) -> Evaluation:
        return self.run.evaluate(self.scope)

    def ranked_run(self) -> RankedRun:
        """Return the run if it is one of retrieval, and raise ``InputError`` otherwise."""
        if not isinstance(self.run, RankedRun):
            raise refuse("no-hits", f"A {self.task.run} has no hits", "Use queries() instead.")
        return self.run

    def hit_scores(self) -> HitScores:
        run = self.ranked_run()
        return HitScores.of(run.evaluate(self.scope), run.hits(self.scope))

    def samples(self) -> CategoricalEvaluation:
        """Return the samples, with or without true labels.

        Raise ``InputError`` if there are none.
        """
        if (evaluation := self.run.load(self.scope)).summary_only:
            raise InputError(self.run.attribute(evaluation.summary_only))
        return evaluation.categorical()


def stacked(tables: Mapping[ScoredRun, pd.DataFrame]) -> pd.DataFrame:
    """Join several runs' tables, adding the columns run and name."""
    named = [table.assign(run=scored.id, name=scored.name) for scored, table in tables.items()]
    return pd.concat(named or [pd.DataFrame(columns=["run", "name"])], ignore_index=True)
