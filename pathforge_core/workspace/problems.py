"""Every problem of a project, in one list for the pages, the report and ``check``."""

from collections.abc import Sequence
from dataclasses import replace

from pathforge_core.model.problem import SEVERITIES, InputError, Problem
from pathforge_core.runtime.cache import cached
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.scored_run import ScoredRun


@cached
def all_problems(catalog: Catalog, scored_runs: tuple[ScoredRun, ...], k: int = 0) -> list[Problem]:
    """List the problems of the project and of these runs, errors first.

    The audits cover the top ``k`` hits, or by default the task's usual number.
    """
    problems = list(catalog.problems)
    for scored in scored_runs:
        problems += [*scored.summary.problems, *audit(scored, k)]
    summaries = {scored.run: scored.summary for scored in scored_runs}
    for source, files in catalog.audited:
        problems += source.audit(catalog.location, catalog.runs, files, summaries)
    placed = _merged([problem.placed(catalog.location.base) for problem in problems])
    return sorted(placed, key=lambda problem: SEVERITIES.index(problem.severity))


def audit(scored: ScoredRun, k: int) -> Sequence[Problem]:
    try:
        return (
            scored.run.audit(scored.scope, k or scored.task.usual_k)
            if scored.summary.is_recomputed
            else ()
        )
    except InputError as error:
        return [error.problem]


def _merged(problems: Sequence[Problem]) -> list[Problem]:
    """List once, as the project's, a fault in a file that several runs share."""
    copies: dict[Problem, set[Problem]] = {}
    for problem in problems:
        copies.setdefault(replace(problem, run=""), set()).add(problem)
    return [shared if len(own) > 1 else own.pop() for shared, own in copies.items()]
