"""A slide-retrieval run: its files, its recomputed metrics and its status."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from pathforge_core.formats.evaluation import Payload
from pathforge_core.formats.hits import HitLists
from pathforge_core.formats.manifest import Manifest, read_manifest
from pathforge_core.formats.table import sheet_problems
from pathforge_core.model.arrays import Ints
from pathforge_core.model.evaluation import Evaluation, fingerprint
from pathforge_core.model.metric import MAX_K, Metric
from pathforge_core.model.options import WHOLE, Options, Scope
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.ranking import NO_HIT
from pathforge_core.model.run import Basis, Identity, Run, Scorecard, Status
from pathforge_core.model.samples import Samples
from pathforge_core.model.text import count, folded
from pathforge_core.runtime.cache import remembered
from pathforge_core.runtime.disk import cached_hits
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.retrieval.cohort import Cohort, annotation_problems, load_cohort
from pathforge_core.tasks.retrieval.evaluation import (
    RetrievalEvaluation,
    annotated,
    first_rows,
    repeated_hits,
)
from pathforge_core.tasks.retrieval.header import Header, load_saved
from pathforge_core.tasks.retrieval.payload import agree
from pathforge_core.tasks.retrieval.pool import Pool, find_pool


@dataclass(frozen=True, slots=True)
class Context:
    """What a run takes from outside its own folder."""

    project: Path
    annotations: Stamped
    label_column: str
    reference_datasets: tuple[str, ...]
    #: A setting that names the project, where several share a table.
    project_name: str = ""
    #: Whether the user chose the annotations. Values saved for others cannot stand in then.
    relabelled: bool = False


class RetrievalRun(Run):
    task = "retrieval"

    def __init__(
        self, identity: Identity, header: Header, context: Context, options: Options
    ) -> None:
        settings = header.manifest.settings() if header.manifest else {}
        if context.project_name:
            settings["project"] = context.project_name
        super().__init__(identity, context.project, settings, options)
        self.header = header
        self.context = context
        self.folder = header.files.manifest.path.parent
        if header.manifest:
            self.depth = min(header.manifest.top_k_saved or 0, MAX_K)

    @property
    def manifest(self) -> Manifest:
        if self.header.manifest is None:
            raise InputError(self.own(self.header.problems[0]))
        return self.header.manifest

    def full_manifest(self) -> Manifest:
        """Return the manifest with its id lists, which are too big to keep for every run."""
        if self.header.lists_ids:
            return read_manifest(self.header.files.manifest.path)
        return self.manifest

    def raw_manifest(self) -> dict[str, Any]:
        return self.full_manifest().model_dump(exclude_unset=True)

    def files(self) -> list[Path]:
        return [file.path for file in self.header.files if file.exists]

    def hit_lists(self) -> HitLists:
        expected, file = self.manifest.num_queries, self.header.files.results
        lists = _hit_lists(file)
        # A workbook that was cut short cannot be unzipped, but a CSV file still parses.
        if file.path.suffix.lower() == ".csv" and len(lists.queries) < (expected or 0):
            raise refuse(
                f"The file has {len(lists.queries):,} of the {expected:,} queries in the manifest",
                "If it is still being written, wait; otherwise restore it or produce it again.",
                file=file.path,
            )
        return lists

    def cohort(self) -> Cohort:
        return load_cohort(self.context.annotations, self.manifest.aggregation_level)

    def label_column(self, scope: Scope = WHOLE) -> str:
        return scope.label_column or self.context.label_column

    def evaluate(self, scope: Scope = WHOLE) -> RetrievalEvaluation:
        if folded(scope.label_column) == folded(self.context.label_column):
            scope = replace(scope, label_column="")
        return cast(RetrievalEvaluation, super().evaluate(scope))

    def payloads(
        self, metrics: Sequence[Metric], scope: Scope = WHOLE
    ) -> dict[str, Payload | None]:
        """Return metrics in PathForge's schema: recomputed, else as saved, else None."""
        card = self.scorecard(scope)
        found: dict[str, Payload] = {}
        with suppress(InputError):
            if card.scored:
                found = self.evaluate(scope).payloads(metrics)
            elif card.values:
                found = self.saved_payloads()
        return {metric.key: found.get(metric.key) for metric in metrics}

    def saved_payloads(self) -> dict[str, Payload]:
        return load_saved(self.header.files.evaluation).metrics if self.header.saved else {}

    def recomputed_payloads(self) -> dict[str, Payload]:
        """Recompute each saved metric that can be, on the labels that it was saved for."""
        evaluation = self.evaluate(Scope(self.header.saved_label_column))
        return evaluation.payloads(known_metrics(self.header.saved or ()))

    def first_look(self, scope: Scope) -> Scorecard:
        problems = tuple(map(self.own, self.header.problems))
        if (manifest := self.header.manifest) is None:
            return Scorecard("unreadable", Basis(), problems)
        column = folded(self.label_column(scope))
        basis = Basis(
            manifest.aggregation_level,
            column,
            manifest.exclusion_level,
            manifest.num_queries,
            manifest.num_reference_items,
        )
        applies = column == folded(self.header.saved_label_column) and not scope.slices
        saved = self.header.saved if applies and not self.context.relabelled else None
        return Scorecard("saved", basis, problems, values=saved or {})

    def _evaluate(self, label_column: str) -> RetrievalEvaluation:
        lists, cohort, file = self.hit_lists(), self.cohort(), self.header.files.results.path
        column = label_column or self.context.label_column
        queries, retrieved = annotated(lists, cohort, column, file)
        rows = first_rows(queries, retrieved, cohort, file)
        samples, retrieved = Samples(cohort.table, queries[rows]), retrieved[rows]
        manifest = self.full_manifest()
        pool = self._pool(manifest, samples, retrieved)
        of_results = [
            *repeated_hits(samples, retrieved),
            *_mismatches(manifest, lists, samples, cohort),
            *sheet_problems(lists.other_sheets),
        ]
        problems = [
            *annotation_problems(cohort, column),
            *(replace(problem, file=str(file)) for problem in of_results),
        ]
        if isinstance(pool, Problem):
            problems.append(pool)
        labels = cohort.labels(column)
        return RetrievalEvaluation.of(samples, retrieved, cohort, labels, pool, tuple(problems))

    def _pool(self, manifest: Manifest, queries: Samples, retrieved: Ints) -> Pool | Problem:
        try:
            return find_pool(
                self.cohort(),
                listed=manifest.reference_sample_ids,
                datasets={
                    "the evaluation file's datasets": self.header.saved_datasets,
                    "the config's datasets": self.context.reference_datasets,
                },
                size=manifest.num_reference_items,
                retrieved=retrieved[(retrieved != NO_HIT) & (retrieved != queries.rows[:, None])],
                exclusion=manifest.exclusion_level,
            )
        except InputError as error:
            return self.own(replace(error.problem, severity="warning"))

    def _score(self, scope: Scope) -> Scorecard:
        card = self.first_look(scope)
        try:
            self.depth = self.hit_lists().hits.shape[1]
        except InputError as error:
            return Scorecard("unreadable", card.basis, (*card.problems, error.problem))
        try:
            evaluation = self.evaluate(scope)
        except InputError as error:
            severity = error.problem.severity if self.context.annotations.exists else "warning"
            return replace(
                card, problems=(*card.problems, replace(error.problem, severity=severity))
            )
        status, verdict = self._verify(card.basis.label_column)
        basis = card.basis._replace(
            query_count=len(evaluation.samples),
            queries=fingerprint(evaluation.keys()),
            references=_pool_fingerprint(evaluation),
        )
        problems = (*card.problems, *verdict, *evaluation.problems)
        return Scorecard(status, basis, problems, True, self._list_lengths(evaluation))

    def _list_lengths(self, evaluation: Evaluation) -> tuple[int, ...]:
        return tuple(np.bincount(cast(RetrievalEvaluation, evaluation).ranking.lengths).tolist())

    def _verify(self, shown_column: str) -> tuple[Status, list[Problem]]:
        if not self.header.saved:
            return "computed", []
        try:
            saved, recomputed = self.saved_payloads(), self.recomputed_payloads()
        except InputError as error:
            cause = f"The saved metrics could not be checked. {error.problem.cause}"
            return "computed", [replace(error.problem, cause=cause, severity="warning")]
        if differing := [
            key for key, new in recomputed.items() if key in saved and not agree(saved[key], new)
        ]:
            stale = refuse(
                f"{len(differing)} of {count(len(recomputed), 'saved metric')} differ from what "
                "the results and annotations give now, so the recomputed values are used",
                "One of them changed after the evaluation. Evaluate again, or run "
                "metrics --write --overwrite.",
                file=self.header.files.evaluation.path,
                found=differing,
            )
            return "differs", [stale.problem]
        same_labels = shown_column == folded(self.header.saved_label_column)
        return "verified" if recomputed and same_labels else "computed", []


def known_metrics(keys: Iterable[object]) -> list[Metric]:
    """Return the retrieval metrics among ``keys``, passing over those of PathForge's plug-ins."""
    metrics = []
    for key in keys:
        with suppress(ValueError):
            metrics.append(Metric.parse(str(key)))
    return [metric for metric in metrics if metric.k]


@remembered
def _hit_lists(file: Stamped) -> HitLists:
    return cached_hits(file)


def _pool_fingerprint(evaluation: RetrievalEvaluation) -> str:
    if isinstance(evaluation.pool, Problem):
        return ""
    return fingerprint(Samples(evaluation.cohort.table, evaluation.pool.members.nonzero()[0]).ids())


def _mismatches(
    manifest: Manifest, lists: HitLists, queries: Samples, cohort: Cohort
) -> list[Problem]:
    """Find the signs that the results are not the ones which the manifest describes."""
    causes = []
    if repeats := len(lists.queries) - len(queries):
        causes.append(f"{count(repeats, 'repeated row')} counted only once")
    if manifest.num_queries not in (None, len(queries)):
        causes.append(
            f"There are {len(queries):,} queries; the manifest has {manifest.num_queries}"
        )
    elif (listed := manifest.query_sample_ids) and set(cohort.find(listed)) != set(queries.rows):
        causes.append("The queries are not those that the manifest lists")
    if lists.hits.shape[1] < (manifest.top_k_saved or 0):
        causes.append(
            f"There are {lists.hits.shape[1]} ranks; the manifest has {manifest.top_k_saved}"
        )
    return [warn(cause, "If the file was not edited on purpose, restore it.") for cause in causes]
