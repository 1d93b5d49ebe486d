"""Every problem of a project, in one list for the pages, the report and ``check``."""

from collections.abc import Sequence
from dataclasses import replace

from pathforge_core.model.problem import SEVERITIES, InputError, Problem
from pathforge_core.runtime.cache import cached
from pathforge_core.sources.retrieval.source import audit_benchmarks
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from pathforge_core.workspace.archive import audit_archive
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.scored_run import ScoredRun


@cached
def all_problems(catalog: Catalog, scored_runs: tuple[ScoredRun, ...], k: int = 0) -> list[Problem]:
    """List the problems of the project and of these runs, errors first.

    The audits cover the top ``k`` hits. If ``k`` is 0, the task's default is used.
    """
    problems = list(catalog.problems)
    for scored in scored_runs:
        problems += [*scored.summary.problems, *audit(scored, k)]
    problems += audit_archive(scored_runs, k or RETRIEVAL.usual_k).problems()
    summaries = {scored.run: scored.summary for scored in scored_runs}
    problems += audit_benchmarks(catalog.location, catalog.runs, catalog.audited, summaries)
    placed = _merged([problem.placed(catalog.location.base) for problem in problems])
    return sorted(placed, key=lambda problem: SEVERITIES.index(problem.severity))


def audit(scored: ScoredRun, k: int) -> Sequence[Problem]:
    if not scored.summary.is_recomputed:
        return ()
    try:
        return scored.run.audit(scored.scope, k or scored.task.usual_k)
    except InputError as error:
        return [error.problem]


def _merged(problems: Sequence[Problem]) -> list[Problem]:
    """Merge a problem that several runs share into one that belongs to the project."""
    copies: dict[Problem, set[Problem]] = {}
    for problem in problems:
        copies.setdefault(replace(problem, run=""), set()).add(problem)
    return [shared if len(per_run) > 1 else per_run.pop() for shared, per_run in copies.items()]
