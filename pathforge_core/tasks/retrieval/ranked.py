"""The base class of retrieval runs from any engine: hits, and the annotations that label them."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

from pathforge_core.formats.evaluation import Payload
from pathforge_core.formats.table import sheet_problems
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.labels import unmapped
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.ranking import HitLists, NamedHits
from pathforge_core.model.run import Run
from pathforge_core.model.samples import Categories, Samples
from pathforge_core.model.scope import WHOLE, Scope
from pathforge_core.model.text import normalize_name
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.retrieval import audits
from pathforge_core.tasks.retrieval.cohort import UNKNOWN, Cohort, CohortFile
from pathforge_core.tasks.retrieval.evaluation import (
    RetrievalEvaluation,
    annotated,
    first_rows,
    repeated_hits,
)
from pathforge_core.tasks.retrieval.pool import Pool
from pathforge_core.tasks.retrieval.task import RETRIEVAL


@dataclass(frozen=True, eq=False, kw_only=True)
class RankedRun(Run):
    task = RETRIEVAL

    results: Stamped
    own_label_column: str

    @abstractmethod
    def hit_lists(self) -> HitLists: ...

    @abstractmethod
    def scored_hits(self) -> tuple[HitLists, Floats]: ...

    @abstractmethod
    def annotations(self) -> CohortFile: ...

    @abstractmethod
    def _pool(self, cohort: Cohort, queries: Samples, retrieved: Ints) -> Pool | Problem: ...

    @abstractmethod
    def _result_problems(self, lists: HitLists, queries: Samples, cohort: Cohort) -> list[Problem]:
        """Return any further problems with the results file."""

    @property
    def finished(self) -> float:
        return self.results.modified / 1e9  # Its metrics may have been saved much later.

    def saved_payloads(self) -> dict[str, Payload]:
        return {}

    def label_column(self, scope: Scope = WHOLE) -> str:
        own, given = self.own_label_column, scope.label_column
        return given if given and normalize_name(given) != normalize_name(own) else own

    def evaluate(self, scope: Scope = WHOLE) -> RetrievalEvaluation:
        return cast(RetrievalEvaluation, super().evaluate(scope))

    def audit(self, scope: Scope, k: int) -> Sequence[Problem]:
        return _audit(self.without_path_settings, scope, k)

    def hits(self, scope: Scope) -> NamedHits:
        with self.attributing_errors():
            return _named_hits(self.without_path_settings, self.label_column(scope))

    def slide_rows(self, sample: str) -> list[dict[str, str]]:
        with suppress(InputError):
            if rows := self.annotations().load().slide_rows(sample):
                return rows
        return super().slide_rows(sample)

    def saved_labels(self, metric: Metric, scope: Scope) -> list[tuple[str, float, int]]:
        if not (saved := self.payloads([metric], scope)[metric.key]):
            return []
        sizes, values = saved.get("counts_per_label", {}), saved.get("per_label", {})
        return [(label, value, sizes.get(label, 0)) for label, value in values.items()]

    def payloads(
        self, metrics: Sequence[Metric], scope: Scope = WHOLE
    ) -> dict[str, Payload | None]:
        """Return metrics in PathForge's schema: recomputed, else as saved, else None."""
        summary = self.summarize(scope)
        payloads: dict[str, Payload] = {}
        with suppress(InputError):
            if summary.is_recomputed:
                payloads = self.evaluate(scope).payloads(metrics)
            elif summary.saved:
                payloads = self.saved_payloads()
        return {metric.key: payloads.get(metric.key) for metric in metrics}

    def _read(self, label_column: str) -> RetrievalEvaluation:
        lists, cohort, file = self.hit_lists(), self.annotations().load(), self.results.path
        queries, retrieved = annotated(lists, cohort, label_column, file)
        rows = first_rows(queries, retrieved, cohort, file)
        samples, retrieved = Samples(cohort.table, queries[rows]), retrieved[rows]
        pool = self._pool(cohort, samples, retrieved)
        result_problems = [
            *repeated_hits(samples, retrieved),
            *self._result_problems(lists, samples, cohort),
            *sheet_problems(lists.other_sheets),
        ]
        problems = [
            *self.annotations().problems(label_column),
            *(replace(problem, file=str(file)) for problem in result_problems),
        ]
        if isinstance(pool, Problem):
            problems.append(pool)
        labels = cohort.labels(label_column)
        if self.groups:
            problems += unmapped(labels.names, self.groups)
            texts = cohort.table.columns[normalize_name(label_column)]
            labels = Categories.of(list(map(dict(self.groups).get, texts, texts)))
        return RetrievalEvaluation.of(samples, retrieved, cohort, labels, pool, tuple(problems))


@cached
def _named_hits(run: RankedRun, label_column: str) -> NamedHits:
    """Label the hits as far as the annotations allow, so that even an unscored run can be shown."""
    lists, scores = run.scored_hits()
    names, labels = list(lists.ids), [""] * len(lists.ids)
    with suppress(InputError):
        cohort = run.annotations().load()
        column = cohort.table.columns.get(normalize_name(label_column))
        for at, row in enumerate(cohort.find(lists.ids).tolist()):
            if row != UNKNOWN:
                names[at], labels[at] = cohort.table.ids[row], column[row] if column else ""
    labels = list(map(dict(run.groups).get, labels, labels))
    rows = {names[code]: row for row, code in enumerate(lists.queries.tolist())}
    return NamedHits(lists, scores, names, labels, rows)


@cached
def _audit(run: RankedRun, scope: Scope, k: int) -> list[Problem]:
    return [run.attribute(problem) for problem in audits.problems(run.evaluate(scope), k)]
