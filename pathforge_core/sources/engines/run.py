"""A table of hits from another search engine, whose reference pool and exclusions are unknown."""

from dataclasses import dataclass, replace

from pathforge_core.formats.large_tables import read_head
from pathforge_core.formats.rankings.columns import Long, header_of_hits
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.problem import InputError, Problem, note, warn
from pathforge_core.model.ranking import HitLists
from pathforge_core.model.run import recomputed_from
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary
from pathforge_core.model.samples import Samples
from pathforge_core.model.scope import Scope
from pathforge_core.model.text import count, normalize_name
from pathforge_core.sources.engines.unanswered import CompletedFile
from pathforge_core.tasks.retrieval import audits
from pathforge_core.tasks.retrieval.cohort import Cohort, CohortFile
from pathforge_core.tasks.retrieval.ranked import RankedRun

_NO_POOL = note(
    "no-pool",
    "nDCG and TREC mAP need the reference pool, which a table of hits does not list",
    "Use the other metrics. Runs are alike only if they searched the same references.",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class EngineRun(RankedRun):
    hits_file: CompletedFile

    def hit_lists(self) -> HitLists:
        return self.hits_file.table().lists

    def scored_hits(self) -> tuple[HitLists, Floats]:
        table = self.hits_file.table(with_scores=True)
        assert table.scores is not None
        return table.lists, table.scores

    def annotations(self) -> CohortFile:
        return self.hits_file.cohort()

    def columns(self, scope: Scope) -> dict[str, str]:
        """Describe which columns hold the queries, hits, order and labels."""
        with self.attributing_errors():
            header = read_head(self.results.path, header_of_hits(self.hits_file.own.aliases)).header
            shape = self.hits_file.own.shape()
        described = {"queries": header[shape.query[""]]}
        if isinstance(shape, Long):
            described |= {
                "hits": header[shape.hit[""]],
                "order": "" if shape.rank is None else header[shape.rank],
            }
        else:
            names = [header[side[""]] for side in shape.hits.values()]
            described |= {
                "hits": f"{names[0]} to {names[-1]}",
                "order": "the number in a column's name",
            }
        source = (self.hits_file.own.annotations or self.results).path.name
        return described | {"labels": f"{self.label_column(scope)} in {source}"}

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        comparability = ComparabilityKey(label_column=normalize_name(self.label_column(scope)))
        return replace(super().preliminary_summary(scope), comparability=comparability)

    def _pool(self, cohort: Cohort, queries: Samples, retrieved: Ints) -> Problem:
        return self.attribute(_NO_POOL)

    def _result_problems(self, lists: HitLists, queries: Samples, cohort: Cohort) -> list[Problem]:
        problems = list(self.hits_file.table().problems)
        if repeats := len(lists.queries) - len(queries):
            cause = f"{count(repeats, 'repeated row')} counted only once"
            problems.append(warn("duplicate-rows", cause, "Keep one row for each query."))
        return problems

    def _score(self, scope: Scope) -> RunSummary:
        summary = replace(self.preliminary_summary(scope), depth=self.hit_lists().hits.shape[1])
        is_default_column = self.label_column(scope) == self.own_label_column
        problems = summary.problems if is_default_column else ()
        if self.error and is_default_column:
            return replace(summary, status="unreadable")
        try:
            evaluation = self.evaluate(scope)
        except InputError as error:
            return replace(summary, status="unlabelled", problems=(*problems, error.problem))
        level = evaluation.cohort.level if self.hits_file.own.annotations else ""
        comparability = summary.comparability._replace(level=level)
        # The table does not say which hits were excluded, so the ranking itself is checked for
        # leakage.
        leaks = audits.leakage(evaluation, self.task.usual_k, of_others=True)
        problems = (*problems, *evaluation.problems, *leaks)
        summary = RunSummary("computed", comparability, problems, depth=summary.depth)
        return recomputed_from(evaluation, summary)
