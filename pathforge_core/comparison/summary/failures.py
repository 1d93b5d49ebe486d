"""Why there is no table."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.run import UNLABELLED
from pathforge_core.model.text import count
from pathforge_core.workspace.scored_run import ScoredRun

_KINDS_SHOWN = 6


def no_values(scored_runs: Sequence[ScoredRun], metric: Metric) -> InputError:
    """Return an error with each cause of a missing value, and the files that it concerns."""
    kinds: dict[str, dict[str, Problem]] = {}
    for scored in scored_runs:
        problem = _cause(scored, metric)
        kinds.setdefault(re.sub(r"[\d,.]+", "", problem.cause), {})[scored.run.path] = problem
    lines = []
    for by_path in sorted(kinds.values(), key=len, reverse=True)[:_KINDS_SHOWN]:
        path, problem = next(iter(by_path.items()))
        file = problem.file if len({each.file for each in by_path.values()}) == 1 else ""
        others = f" and {count(len(by_path) - 1, 'more file')}" if len(by_path) > 1 else ""
        lines.append(str(replace(problem, file=file or path + others)))
    lines += ["Checks lists more."] if len(kinds) > _KINDS_SHOWN else []
    is_scored = any(each.summary.is_recomputed or each.summary.saved for each in scored_runs)
    cause = f"No run has a value of {metric.heading}" if is_scored else "No run could be scored"
    return refuse("no-values", cause, " ".join(lines))


def _cause(scored: ScoredRun, metric: Metric) -> Problem:
    summary = scored.summary
    if error := next((each for each in summary.problems if each.severity == "error"), None):
        return error
    if summary.status == "unlabelled":
        return UNLABELLED
    if lack := scored.result(metric).lack:
        return lack
    if summary.saved:
        return Problem(
            "only-saved", f"It has only the saved metrics {', '.join(summary.saved)}", "Choose one."
        )
    return Problem("no-result", f"Its status is {summary.status}", "Checks says why.")
