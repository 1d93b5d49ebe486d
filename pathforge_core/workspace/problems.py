"""Every problem of a project, in one list for the pages, the report and ``check``."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from pathforge_core.formats.project_files import read_failures
from pathforge_core.model.problem import SEVERITIES, InputError, Problem, warn
from pathforge_core.model.text import count, folded
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.retrieval.audits import leakage_problems, site_problems
from pathforge_core.tasks.retrieval.cautions import cautions
from pathforge_core.tasks.retrieval.recompute import default_metrics
from pathforge_core.tasks.retrieval.run import RetrievalRun
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.entry import Entry
from pathforge_core.workspace.location import Location


def all_problems(location: Location, catalog: Catalog, entries: Sequence[Entry]) -> list[Problem]:
    """List the problems of the project and of these runs, errors first."""
    retrieval = [run for run in catalog.runs if isinstance(run, RetrievalRun)]
    metrics = default_metrics(retrieval, location.config)
    problems = [*catalog.problems, *_missing_combinations(location, retrieval)]
    for log in catalog.logs:
        problems += _failures(log)
    for entry in entries:
        run, card = entry.run, entry.run.scorecard(entry.scope)
        problems += card.problems
        if isinstance(run, RetrievalRun):
            problems += [
                *cautions(run, card, metrics),
                *leakage_problems(entry),
                *site_problems(entry),
            ]
    placed = _merged([problem.placed(location.base) for problem in problems])
    return sorted(placed, key=lambda problem: SEVERITIES.index(problem.severity))


def problem_table(problems: Sequence[Problem]) -> pd.DataFrame:
    """Columns: severity, run, file, cause, remedy."""
    rows = [(p.severity, p.run, p.file, p.finding, p.remedy) for p in problems]
    return pd.DataFrame(rows, columns=["severity", "run", "file", "cause", "remedy"])


def tally(problems: Sequence[Problem]) -> str:
    """Write ``1 error, 3 warnings``."""
    severities = [problem.severity for problem in problems]
    parts = [count(severities.count(each), each) for each in SEVERITIES if each in severities]
    return ", ".join(parts) or "no problems"


def headline(problems: Sequence[Problem], entries: Sequence[Entry]) -> str:
    statuses = Counter(entry.card.status for entry in entries)
    counted = ", ".join(f"{number:,} {status}" for status, number in statuses.most_common())
    sentence = f"{tally(problems).capitalize()} in {count(len(entries), 'run')}"
    return f"{sentence} ({counted})." if counted else f"{sentence}."


def by_kind(problems: Sequence[Problem]) -> list[list[Problem]]:
    """Gather the problems that have one remedy, so that hundreds of runs make a short list."""
    kinds: dict[tuple[str, str], list[Problem]] = {}
    for problem in problems:
        kinds.setdefault((problem.severity, problem.remedy), []).append(problem)
    return list(kinds.values())


def _merged(problems: Sequence[Problem]) -> list[Problem]:
    """List once, as the project's, a fault in a file that several runs share."""
    copies: dict[Problem, set[Problem]] = {}
    for problem in problems:
        copies.setdefault(replace(problem, run=""), set()).add(problem)
    return [shared if len(own) > 1 else own.pop() for shared, own in copies.items()]


def _failures(log: Stamped) -> Iterator[Problem]:
    try:
        failures = read_failures(log.path)
    except InputError as error:
        cause = f"Failed combinations cannot be listed. {error.problem.cause}"
        yield warn(cause, error.problem.remedy, file=log.path)
        return
    for failure in failures:
        failed = not failure.status.startswith("skipped")
        yield Problem(
            f"The combination {failure.combination} {'failed' if failed else 'was skipped'}",
            "Mend the cause and run the benchmark again, or take it out of the config.",
            "error" if failed else "note",
            str(log.path),
            detail=failure.reason,
        )


def _missing_combinations(location: Location, runs: Sequence[RetrievalRun]) -> Iterator[Problem]:
    if location.config is None:
        return
    file = str(location.config_path)
    try:
        combinations = location.config.combinations()
    except InputError as error:
        yield warn(error.problem.cause, error.problem.remedy, file=file)
        return
    # Each set of keys is indexed once, so a large grid is not compared with every run.
    done: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for wanted in combinations:
        keys = tuple(wanted)
        if keys not in done:
            done[keys] = {tuple(folded(run.settings.get(key, "")) for key in keys) for run in runs}
        if tuple(map(folded, wanted.values())) not in done[keys]:
            parts = (
                f"{key.partition('.')[2]}={value}" if "." in key else value
                for key, value in wanted.items()
                if value != "none"
            )
            cause = f"The config lists {' · '.join(parts)}, which no run has"
            yield warn(cause, "Run the benchmark for it, or see why it failed.", file=file)
