"""A table of hits from another search engine, whose reference pool and exclusions are unknown."""

from contextlib import suppress
from dataclasses import dataclass, replace

from pathforge_core.formats.annotations import Annotations
from pathforge_core.formats.large_tables import read_head
from pathforge_core.formats.rankings.columns import LAYOUT, Long, Wide, shape_of
from pathforge_core.formats.rankings.tables import HitTable, read_hit_table
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.evaluation import fingerprint
from pathforge_core.model.problem import InputError, Problem, note, refuse, warn
from pathforge_core.model.ranking import HitLists
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary
from pathforge_core.model.samples import LEVELS, Samples
from pathforge_core.model.scope import Scope
from pathforge_core.model.text import count, folded
from pathforge_core.runtime.cache import cached, stored
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.retrieval import audits
from pathforge_core.tasks.retrieval.cohort import UNKNOWN, Cohort, CohortFile, load_annotations
from pathforge_core.tasks.retrieval.ranked import RankedRun

_NO_POOL = note(
    "nDCG and TREC mAP need the reference pool, which a table of hits does not list",
    "Use the other metrics. Runs are alike only if they searched the same references.",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class EngineRun(RankedRun):
    #: None where the labels are in the table itself.
    annotations_file: Stamped | None
    #: Problems found before the file is read. An error among them prevents scoring.
    problems: tuple[Problem, ...]

    def hit_lists(self) -> HitLists:
        return _table(self.results).lists

    def scored_hits(self) -> tuple[HitLists, Floats]:
        table = read_hit_table(self.results.path, _known_shape(self.results), with_scores=True)
        assert table.scores is not None
        return table.lists, table.scores

    def annotations(self) -> CohortFile:
        if not self.annotations_file:
            return CohortFile(self.results, "slide", _inline)
        return CohortFile(self.annotations_file, _level(self.annotations_file, self.results))

    def columns(self, scope: Scope) -> dict[str, str]:
        """Describe which columns hold the queries, hits, order and labels."""
        with self.attributing_errors():
            header = read_head(self.results.path, LAYOUT, is_brief=True).header
            shape = _known_shape(self.results)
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
        source = (self.annotations_file or self.results).path.name
        return described | {"labels": f"{self.label_column(scope)} in {source}"}

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        comparability = ComparabilityKey(label_column=folded(self.label_column(scope)))
        return RunSummary(
            "saved", comparability, tuple(map(self.attribute, self.problems)), is_final=False
        )

    def _pool(self, cohort: Cohort, queries: Samples, retrieved: Ints) -> Problem:
        return self.attribute(_NO_POOL)

    def _result_problems(self, lists: HitLists, queries: Samples, cohort: Cohort) -> list[Problem]:
        problems = list(_table(self.results).problems)
        if repeats := len(lists.queries) - len(queries):
            cause = f"{count(repeats, 'repeated row')} counted only once"
            problems.append(warn(cause, "Keep one row for each query."))
        return problems

    def _score(self, scope: Scope) -> RunSummary:
        summary = replace(self.preliminary_summary(scope), depth=self.hit_lists().hits.shape[1])
        is_default_column = self.label_column(scope) == self.own_label_column
        problems = summary.problems if is_default_column else ()
        if any(problem.severity == "error" for problem in problems):
            return replace(summary, status="unreadable")
        try:
            evaluation = self.evaluate(scope)
        except InputError as error:
            return replace(summary, status="unlabelled", problems=(*problems, error.problem))
        comparability = summary.comparability._replace(
            level=evaluation.cohort.level if self.annotations_file else "",
            sample_count=len(evaluation.samples),
            samples=fingerprint(evaluation.keys()),
        )
        # The table does not say which hits were excluded, so the ranking itself is checked for
        # leakage.
        leaks = audits.leakage(evaluation, self.task.usual_k, of_others=True)
        problems = (*problems, *evaluation.problems, *leaks)
        lengths = evaluation.list_lengths()
        return RunSummary(
            "computed", comparability, problems, True, depth=summary.depth, list_lengths=lengths
        )


@stored
def shape_in(file: Stamped) -> list[Long | Wide]:
    """Return the layout of a table of hits in a list, which is empty for any other file."""
    with suppress(InputError):
        shape = shape_of(read_head(file.path, LAYOUT, is_brief=True).folded_header)
        return [shape] if shape else []
    return []


def _known_shape(file: Stamped) -> Long | Wide:
    if not (shapes := shape_in(file)):
        raise refuse("This is no longer a table of hits", "Restore it.", file=file.path)
    return shapes[0]


@stored
def _table(file: Stamped) -> HitTable:
    return read_hit_table(file.path, _known_shape(file))


def _inline(file: Stamped) -> Annotations:
    return _table(file).annotations


@cached
def _level(annotations: Stamped, results: Stamped) -> str:
    """Infer from the ids whether slides, cases or patients were searched."""
    with suppress(InputError):
        ids, columns = _table(results).lists.ids[:100], load_annotations(annotations).columns
        missing = {}
        for level in filter(columns.__contains__, LEVELS):
            missing[level] = int((CohortFile(annotations, level).load().find(ids) == UNKNOWN).sum())
            if not missing[level]:
                break
        return min(missing, key=missing.__getitem__, default="slide")
    return "slide"
