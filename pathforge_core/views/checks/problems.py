"""The list of problems, for the Checks page, the report and the ``check`` command."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from pathforge_core.model.problem import SEVERITIES, Problem
from pathforge_core.model.text import count
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Block, Problems, Records, Table, Text, view
from pathforge_core.workspace.scored_run import ScoredRun


@view
def checks(problems: Sequence[Problem] | None, scored_runs: Sequence[ScoredRun]) -> Iterator[Block]:
    """Show the result of ``all_problems``, which is None while it is being computed."""
    if problems is None:
        yield Text("Checking the runs...", "answer")
        return
    severities = Counter(problem.severity for problem in problems)
    tally = ", ".join(count(severities[each], each) for each in SEVERITIES if each in severities)
    statuses = Counter(scored.summary.status for scored in scored_runs)
    counted = ", ".join(f"{number:,} {status}" for status, number in statuses.most_common())
    headline = f"{tally or 'No problems'} in {count(len(scored_runs), 'run')}"
    yield Text(f"{headline} ({counted})." if counted else f"{headline}.", "answer")
    yield Problems(problems, {scored.id: scored.name for scored in scored_runs})
    rows = [(x.severity, x.run, x.file, x.finding, x.remedy, x.code) for x in problems]
    table = pd.DataFrame(rows, columns=["severity", "run", "file", "cause", "remedy", "code"])
    yield Records(table)
    yield Table(Sheet("problems", table), rows=0)
