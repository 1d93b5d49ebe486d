"""Making the runs that a rule finds in a file of predictions."""

from collections.abc import Iterator

from pathforge_core.formats.files import blaming
from pathforge_core.model.identity import Identity
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.rule import OUTPUT_ROLES, SAMPLE_ROLES, SHEET, Rule
from pathforge_core.model.scope import Pairs
from pathforge_core.model.text import count, natural_key
from pathforge_core.runtime.stamp import stamp_given
from pathforge_core.sources.identities import identity_of, settings_of
from pathforge_core.sources.predictions.files import RunFiles
from pathforge_core.sources.predictions.joining import LabelSource
from pathforge_core.sources.predictions.run import FileRun
from pathforge_core.sources.predictions.table_file import TableFile
from pathforge_core.sources.source import Search
from pathforge_core.tasks.classification.task import CLASSIFICATION

MAX_RUNS = 2000
#: These keys do not change a run's results, and so are kept out of its key in the cache.
_OF_THE_FILE = ("holds", "reason", "in_table", "cohorts", "split_by", "runs", "settings", "problem")


def file_runs(
    search: Search, files: RunFiles, rule: Rule, labels: LabelSource | None
) -> Iterator[FileRun]:
    """Yield a run for each sheet, each combination under ``split_by`` and each item of ``runs``."""
    whole = identity_of(search, files.path, files.data[0].path)
    for sheet in rule.sheet or [""]:
        table = TableFile.of(files, rule, sheet)
        parts, problems = _parts(table, rule)
        for row_values in parts:
            known = {SHEET: sheet} if len(rule.sheet) > 1 else {}
            known |= zip(dict(rule.run_columns), dict(row_values).values(), strict=False)
            entries = entries_for(rule, known) or [Rule()]
            for entry in entries:
                own = entry.over(rule.without("runs"))
                added = [pair for pair in entry.settings if pair[0] not in known]
                in_sheet = [(SHEET, sheet)] if sheet not in ("", *rule.sheet[:1]) else []
                is_only_part = len(parts) == 1 and not added
                settings, faults = settings_of(files.manifest, (*known.items(), *added))
                others = {name for each in entries for name in each.named(*OUTPUT_ROLES)}
                hidden = others.union(own.ignore).difference(
                    own.named(*OUTPUT_ROLES, *SAMPLE_ROLES)
                )
                yield FileRun(
                    identity=_identity(
                        whole, (*in_sheet, *(() if len(parts) == 1 else row_values), *added)
                    ),
                    project=search.location.project_of(files.path),
                    settings=settings,
                    cohort_settings=rule.cohorts,
                    files=(*files.data, files.manifest),
                    thresholds=search.thresholds(files.thresholds),
                    task_name=own.task or CLASSIFICATION.name,
                    table_file=table,
                    rule=own.without(*_OF_THE_FILE),
                    row_values=row_values,
                    hidden=tuple(sorted(hidden)),
                    shares_table=bool(row_values) or not is_only_part,
                    labels=labels,
                    class_names=stamp_given(search.options.class_names),
                    problems=(*filter(None, [own.problem]), *problems, *faults),
                )


def entries_for(rule: Rule, settings: dict[str, str]) -> list[Rule]:
    """Return the items of a rule's ``runs`` that do not contradict some settings."""
    return [
        entry
        for entry in rule.runs
        if all(settings.get(name, value) == value for name, value in entry.settings)
    ]


def _identity(whole: Identity, part: Pairs) -> Identity:
    return whole.part(", ".join(map("=".join, part))) if part else whole


def _parts(table: TableFile, rule: Rule) -> tuple[list[Pairs], list[Problem]]:
    """Return the columns and values that pick each run's rows. A lone row is no run."""
    if not (columns := tuple(column for _, column in rule.run_columns)):
        return [()], []
    try:
        with blaming(table.files.path):
            rows = table.rows_by_run(columns)
    except InputError as error:
        return [()], [error.problem]
    found = sorted((x for x in rows if len(rows[x]) > 1), key=lambda x: list(map(natural_key, x)))
    if not 0 < len(found) <= MAX_RUNS:
        cause = f"The columns {', '.join(columns)} make {count(len(found), 'run')} of several rows"
        remedy = f"Name columns that make 1 to {MAX_RUNS:,} as split_by."
        as_summary = "If each row is a result, name its columns under metrics in the layout."
        return [()], [Problem("bad-run-count", cause, remedy if found else as_summary)]
    cause = f"{count(len(rows) - len(found), 'row')} left out: none of the table's runs has them"
    strays = warn("stray-rows", cause, "Give them the settings of a run, or remove them.")
    parts = [tuple(zip(columns, values, strict=True)) for values in found]
    return parts, [strays] if len(found) < len(rows) else []
