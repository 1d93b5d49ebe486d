"""Inferring one rule for each series of files of predictions, such as one model's folds."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from pathforge_core.formats.files import blaming
from pathforge_core.formats.large_tables import read_sample
from pathforge_core.formats.predictions.spelling import classes_in
from pathforge_core.formats.table import Table
from pathforge_core.inference.column import Columns
from pathforge_core.inference.roles_of_table import Context, Reading, read_roles
from pathforge_core.inference.runs_in_rows import possible_settings, with_split
from pathforge_core.inference.survival import with_event_codes
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import DEPENDENT_KEYS, OUTPUT_ROLES, SHEET, Rule
from pathforge_core.model.scope import Pairs
from pathforge_core.model.settings import is_repeat
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.prefetch import for_many
from pathforge_core.sources.predictions.files import RunFiles
from pathforge_core.sources.predictions.table_file import TableFile, rows_by_values

Key = TypeVar("Key", bound=Hashable)
Series = tuple[RunFiles, ...]

_REPEAT_NUMBER = re.compile(r"(fold|split|seed|rep|repeat|cv|preds)[_= -]?[0-9]+", re.IGNORECASE)
#: The files of a series are pooled until they have this many rows, or are this many.
_ENOUGH_ROWS, _MOST_FILES = 200, 10
#: In a table of more runs than this, the runs of one cohort are taken to be read alike.
_MOST_PARTS = 200


def rules_of(files: Sequence[RunFiles], given: Rule, context: Context) -> dict[RunFiles, Rule]:
    """Complete a rule for some tables that have one header."""
    by_name: dict[str, list[RunFiles]] = {}
    for each in sorted(files, key=lambda each: -each.data[0].size):
        by_name.setdefault(_REPEAT_NUMBER.sub(r"\1", str(each.path)), []).append(each)
    all_series = list(map(tuple, by_name.values()))
    first = _reading(all_series[0][:_MOST_FILES], given, context)
    if first.is_general:
        return dict.fromkeys(files, _merged(first.runs))
    calls = [(series[:_MOST_FILES], given, context) for series in all_series]
    readings = _settled(dict(zip(all_series, for_many(_reading, calls), strict=True)))
    for series, reading in list(readings.items()):
        # Where a table's parts are read differently, its siblings may have other parts.
        if len(series) > 1 and any(
            dict(r.settings).keys() & dict(r.split_by) for r in reading.runs
        ):
            del readings[series]
            readings |= {(each,): _reading((each,), given, context) for each in series}
    runs = [run for reading in readings.values() for run in reading.runs]
    codes = {code for run in runs for code in (*run.event_values, *run.censored_values)}
    rules: dict[RunFiles, Rule] = {}
    for series, reading in readings.items():
        completed = [_with_event_codes(run, series, codes) for run in reading.runs]
        rules |= dict.fromkeys(series, _merged(completed))
    return rules


def _settled(readings: Mapping[Key, Reading]) -> dict[Key, Reading]:
    """Read a table whose values say little like its siblings, if those agree."""
    strong = {each.runs for each in readings.values() if not each.is_weak}
    usual = Reading(strong.pop()) if len(strong) == 1 else None
    return {key: usual if usual and each.is_weak else each for key, each in readings.items()}


@cached
def _reading(series: Series, given: Rule, context: Context) -> Reading:
    tables: dict[RunFiles, Table] = {}
    for files in series:
        with suppress(InputError), blaming(files.path):  # Its run reports that.
            if (table := TableFile.of(files, given).read(read_sample)).lines:
                tables[files] = table
        if sum(len(each.lines) for each in tables.values()) >= _ENOUGH_ROWS:
            break
    if not tables:
        return Reading((given,))
    example = next(iter(tables))
    try:
        with blaming(example.path):
            return _of_tables(example, list(tables.values()), given, context)
    except InputError as error:
        return Reading((replace(given, problem=replace(error.problem, file="")),))


def _of_tables(files: RunFiles, tables: list[Table], given: Rule, context: Context) -> Reading:
    table = tables[0]
    given = given if table.has_header else replace(given, header=False)
    may_split = table.has_header and bool(possible_settings(Columns.of(table).all))
    if may_split or given.run_columns:
        table = TableFile.of(files, given).read() if table.is_sample else table
        given = with_split(Columns.of(table).under(given), given)
    if not (given.run_columns or len(given.sheet) > 1):
        reading = read_roles(table, _stacked(tables), given, (), context)
        if table.is_sample and (reading.is_weak or reading.runs[0].problem):
            whole = TableFile.of(files, given).read()
            reading = read_roles(whole, whole, given, (), context)
        return reading._replace(is_general=reading.is_general and not may_split)
    sheets = {name: TableFile.of(files, given, name).read() for name in given.sheet[1:]}
    sheets = {"".join(given.sheet[:1]): table} | sheets
    parts = dict(chain.from_iterable(_parts(sheets[name], name, given) for name in sheets))
    readings = _settled({at: read_roles(x, x, given, at, context) for at, x in parts.items()})
    runs = next(iter(readings.values()), Reading((given,))).runs
    if any(each.runs != runs for each in readings.values()):
        runs = tuple(
            replace(run, settings=(*part, *run.settings))
            for part, reading in readings.items()
            for run in reading.runs
        )
    if len(sheets) > 1 and not _hold_the_same_samples(list(sheets.values()), runs[0]):
        runs = tuple(replace(run, cohorts=tuple({*run.cohorts, SHEET})) for run in runs)
    return Reading(runs)


def _stacked(tables: Sequence[Table]) -> Table:
    alike = [table for table in tables if table.header == tables[0].header]
    if len(alike) == 1:
        return alike[0]
    pieces = zip(*(table.columns for table in alike), strict=True)
    columns = [list(chain.from_iterable(cells)) for cells in pieces]
    return replace(alike[0], columns=columns, lines=range(len(columns[0])), as_typed=None)


def _parts(table: Table, sheet: str, rule: Rule) -> Iterator[tuple[Pairs, Table]]:
    """Yield the first run of each result, as its folds and seeds are read alike."""
    runs = rows_by_values(table, [column for _, column in rule.run_columns])
    firsts: dict[Pairs, list[int]] = {}
    for values, rows in (runs or {(): list(range(len(table.lines)))}).items():
        settings = zip(dict(rule.run_columns), values, strict=True)
        part = tuple(
            (name, value)
            for name, value in settings
            if name in rule.cohorts or (len(runs) <= _MOST_PARTS and not is_repeat(name, value))
        )
        if len(rows) > 1 and len(firsts.setdefault(part, [])) < len(rows):
            firsts[part] = rows
    in_sheet = ((SHEET, sheet),) if len(rule.sheet) > 1 else ()
    return ((in_sheet + part, table.take(rows)) for part, rows in firsts.items())


def _hold_the_same_samples(sheets: Sequence[Table], rule: Rule) -> bool:
    def samples(table: Table) -> set[tuple[object, ...]]:
        truth = (table.texts(table.position(name)) for name in rule.named("label", "time"))
        ids = next((table.texts(table.position(x)) for x in rule.named("id", "patient")), None)
        return set(zip(ids or range(len(table.lines)), *truth, strict=True))

    first, *others = map(samples, sheets)
    return all(len(first & each) >= 0.9 * max(len(first), len(each)) for each in others)


def _with_event_codes(run: Rule, series: Series, known: set[str]) -> Rule:
    """Where the sampled rows left the codes open, decide on those of all the files.

    A fold without an event is then read like the others. ``known`` are the other series' codes.
    """
    names = run.named("event", "censored")
    if run.problem or not names or (run.event_values and run.censored_values):
        return run
    tables = (TableFile.of(files, run, sheet) for files in series for sheet in run.sheet or [""])
    own = set[str]().union(*for_many(_codes, [(table, names[0]) for table in tables]))
    # More than two codes show that the series are not coded alike.
    return with_event_codes(run, own | known if len(own | known) <= 2 else own)


@cached
def _codes(file: TableFile, column: str) -> frozenset[str]:
    with suppress(InputError), blaming(file.files.path):
        table = file.read()
        return frozenset(classes_in(table.texts(table.position(column))))
    return frozenset()


def _merged(runs: Sequence[Rule]) -> Rule:
    """Make one rule of a table's runs. What differs between them goes under ``runs``."""
    if len(runs) == 1 and not runs[0].settings:
        return runs[0]
    # Each run is read without the columns of the others in any case.
    named = {name for run in runs for name in run.named(*OUTPUT_ROLES)}
    is_side_by_side = all(dict(run.settings).keys() - {SHEET, *dict(run.split_by)} for run in runs)
    if is_side_by_side:
        runs = [replace(run, ignore=tuple(x for x in run.ignore if x not in named)) for run in runs]
    keys = {key for run in runs for key in run.given()}
    differing = {key for key in keys if len({getattr(run, key) for run in runs}) > 1} | {"settings"}
    differing |= {dependent for key in differing for dependent in DEPENDENT_KEYS.get(key, ())}
    entries = tuple(run.only(*differing) for run in runs)
    return replace(runs[0].without(*differing), runs=entries)
