"""A run of PathForge's slide retrieval: its hits, its recomputed metrics and its status."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pathforge_core.formats import hits as hits_file
from pathforge_core.formats.evaluation import Payload, read_evaluation
from pathforge_core.formats.labels import FORMER
from pathforge_core.formats.manifest import Manifest, read_manifest
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.metric import MAX_K
from pathforge_core.model.problem import InputError, Problem, note, refuse, warn
from pathforge_core.model.ranking import NO_HIT, HitLists
from pathforge_core.model.run import recomputed_from
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary, Status
from pathforge_core.model.samples import Samples
from pathforge_core.model.scope import Scope
from pathforge_core.model.text import count, normalize_name
from pathforge_core.runtime.cache import read_cached, stored
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.retrieval.header import Header
from pathforge_core.tasks.retrieval.cohort import Cohort, CohortFile
from pathforge_core.tasks.retrieval.payload import agree
from pathforge_core.tasks.retrieval.pool import Pool, find_pool
from pathforge_core.tasks.retrieval.ranked import RankedRun
from pathforge_core.tasks.retrieval.task import RETRIEVAL


@dataclass(frozen=True, eq=False, kw_only=True)
class RetrievalRun(RankedRun):
    header: Header
    annotations_file: Stamped
    reference_datasets: tuple[str, ...]
    #: Whether the user supplied other annotations, in which case the saved values do not apply.
    is_relabelled: bool

    @property
    def folder(self) -> Path:
        return self.header.files.manifest.path.parent

    @property
    def manifest(self) -> Manifest:
        if self.header.manifest is None:
            raise InputError(self.attribute(self.problems[0]))
        return self.header.manifest

    def full_manifest(self) -> Manifest:
        """Return the manifest with its id lists, which are too big to keep for every run."""
        if self.header.lists_ids:
            return read_manifest(self.header.files.manifest.path)
        return self.manifest

    def raw_manifest(self) -> dict[str, Any]:
        return self.full_manifest().model_dump(exclude_unset=True)

    def hit_lists(self) -> HitLists:
        expected, file = self.manifest.num_queries, self.results
        lists = _hit_lists(file)
        if len(lists.queries) < (expected or 0):
            raise refuse(
                "queries-missing",
                f"The file has {len(lists.queries):,} of the {expected:,} queries in the manifest",
                "If it is still being written, wait; otherwise restore it or produce it again. If "
                "queries were removed on purpose, lower num_queries in the manifest.",
                file=file.path,
            )
        return lists

    def annotations(self) -> CohortFile:
        return CohortFile(self.annotations_file, self.settings.get("level", "slide"))

    def scored_hits(self) -> tuple[HitLists, Floats]:
        self.hit_lists()  # Raises if the file is truncated.
        return hits_file.read_scored_hits(self.results.path)

    def saved_values(self) -> dict[str, float]:
        return {key: macro for key, (macro, _) in (self.header.saved or {}).items()}

    def saved_payloads(self) -> dict[str, Payload]:
        file = self.header.files.evaluation
        return read_cached(read_evaluation, file).metrics if self.header.saved else {}

    def recomputed_payloads(self) -> dict[str, Payload]:
        """Recompute each saved metric that can be, on the labels that it was saved for."""
        evaluation = self.evaluate(Scope(self.header.saved_label_column))
        return evaluation.payloads(RETRIEVAL.known(self.header.saved or ()))

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        problems = tuple(map(self.attribute, self.problems))
        if (manifest := self.header.manifest) is None:
            return RunSummary("unreadable", problems=problems)
        column = normalize_name(self.label_column(scope))
        comparability = ComparabilityKey(
            manifest.aggregation_level,
            column,
            manifest.exclusion_level,
            manifest.num_queries,
            manifest.num_reference_items,
        )
        applies = column == normalize_name(self.header.saved_label_column) and not scope.slices
        is_altered = self.is_relabelled or self.has_altered_labels
        saved = self.header.saved if applies and not is_altered else None
        depth = min(manifest.top_k_saved or 0, MAX_K)
        return RunSummary(
            "saved", comparability, problems, saved=saved or {}, is_final=False, depth=depth
        )

    def _result_problems(self, lists: HitLists, queries: Samples, cohort: Cohort) -> list[Problem]:
        return _mismatches(self.full_manifest(), lists, queries, cohort)

    def _pool(self, cohort: Cohort, queries: Samples, retrieved: Ints) -> Pool | Problem:
        manifest = self.full_manifest()
        try:
            return find_pool(
                cohort,
                listed=manifest.reference_sample_ids,
                datasets={
                    "the evaluation file's datasets": self.header.saved_datasets,
                    "the config's datasets": self.reference_datasets,
                },
                size=manifest.num_reference_items,
                retrieved=retrieved[(retrieved != NO_HIT) & (retrieved != queries.rows[:, None])],
                exclusion=manifest.exclusion_level,
            )
        except InputError as error:
            return self.attribute(replace(error.problem, severity="warning"))

    def _score(self, scope: Scope) -> RunSummary:
        summary = replace(self.preliminary_summary(scope), depth=self.hit_lists().hits.shape[1])
        try:
            evaluation = self.evaluate(scope)
        except InputError as error:
            severity = error.problem.severity if self.annotations_file.exists else "warning"
            problem = replace(error.problem, severity=severity)
            return replace(summary, problems=(*summary.problems, problem))
        status, verification_problems = self._verify(summary.comparability.label_column)
        comparability = summary.comparability._replace(references=evaluation.pool_fingerprint())
        problems = (*summary.problems, *verification_problems, *evaluation.problems)
        summary = RunSummary(status, comparability, problems, depth=summary.depth)
        return recomputed_from(evaluation, summary)

    def _verify(self, shown_column: str) -> tuple[Status, list[Problem]]:
        if not self.header.saved or self.has_altered_labels:
            return "computed", []
        try:
            saved, recomputed = self.saved_payloads(), self.recomputed_payloads()
        except InputError as error:
            cause = f"The saved metrics could not be checked. {error.problem.cause}"
            return "computed", [replace(error.problem, cause=cause, severity="warning")]
        if differing := [
            key for key, new in recomputed.items() if key in saved and not agree(saved[key], new)
        ]:
            if any(self.annotations().table().columns.get(FORMER, ())):
                cause = (
                    "The saved metrics are from before the labels were corrected, and are not used"
                )
                return "computed", [note("corrected-labels", cause)]
            stale = refuse(
                "saved-differs",
                f"{len(differing)} of {count(len(recomputed), 'saved metric')} differ from what "
                "the results and annotations give now, so the recomputed values are used",
                "One of them changed after the evaluation. Evaluate again, or run "
                "metrics --write --overwrite.",
                file=self.header.files.evaluation.path,
                found=differing,
            )
            return "differs", [stale.problem]
        same_labels = shown_column == normalize_name(self.header.saved_label_column)
        return "verified" if recomputed and same_labels else "computed", []


@stored
def _hit_lists(file: Stamped) -> HitLists:
    return hits_file.read_hits(file.path)


def _mismatches(
    manifest: Manifest, lists: HitLists, queries: Samples, cohort: Cohort
) -> list[Problem]:
    """Warn of signs that the results are not those that the manifest describes."""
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
    return [
        warn("manifest-differs", cause, "If the file was not edited on purpose, restore it.")
        for cause in causes
    ]
