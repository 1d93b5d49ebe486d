"""Making a run of each row of a summary, as a rule reads it."""

from collections import Counter
from collections.abc import Iterator

from pathforge_core.formats.files import blaming
from pathforge_core.formats.saved_metrics import read_metrics_table
from pathforge_core.formats.saved_rows import SavedRows, saved_rows
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import SHEET, Rule
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.identities import identity_of, named_apart
from pathforge_core.sources.saved.run import SummaryRow
from pathforge_core.sources.source import Search
from pathforge_core.tasks.all_tasks import TASKS

#: The task of each metric that a summary can hold.
TASK_OF = {
    name: task for task in TASKS if task.has_samples and not task.has_k for name in task.metrics
}
_BOUNDS = {name: task.metrics[name].bounds for name, task in TASK_OF.items()}


def rows_in(file: Stamped, rule: Rule) -> SavedRows:
    """Read the rows of all the sheets that a rule names, or raise ``InputError``."""
    if rule.error:
        raise InputError(rule.error)
    return _rows_in(file, rule.without("holds", "reason", "in_table", "verifies"))


def summary_runs(search: Search, file: Stamped, rule: Rule) -> Iterator[SummaryRow]:
    whole, error = identity_of(search, file.path, file.path), search.location.dashboard_file()[2]
    seen, summary = Counter[str](), rows_in(file, rule)
    for row in summary.rows:
        # The first sheet's runs have the ids that they have in a workbook of one sheet.
        named = [pair for pair in row.settings if pair != (SHEET, "".join(rule.sheet[:1]))]
        for task in dict.fromkeys(TASK_OF[name] for name in row.values):
            seen[name := ", ".join(map("=".join, named)) or whole.nickname] += 1
            yield SummaryRow(
                identity=whole.part(name, f"{name} {seen[name]}"),
                project=search.location.project_of(file.path),
                settings=named_apart(
                    dict(row.settings) | ({"split": row.split} if row.split else {})
                ),
                cohort_settings=rule.cohorts,
                files=(file,),
                thresholds=search.thresholds(),
                task_name=task.name,
                saved={key: saved for key, saved in row.values.items() if key in task.metrics},
                problems=(error,) if error else tuple(summary.problems),
            )


@cached
def _rows_in(file: Stamped, rule: Rule) -> SavedRows:
    everything = SavedRows([], [rule.problem] if rule.problem else [])
    with blaming(file.path):
        for sheet in rule.sheet or [""]:
            table = read_metrics_table(file.path, rule, sheet)
            for entry in rule.runs or [Rule()]:
                rows, problems = saved_rows(table, entry.over(rule), _BOUNDS)
                added = ((SHEET, sheet),) * (len(rule.sheet) > 1) + entry.settings
                everything.rows.extend(row._replace(settings=added + row.settings) for row in rows)
                everything.problems.extend(problems)
    return everything
