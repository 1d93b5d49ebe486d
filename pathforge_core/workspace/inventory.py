"""Accounting for every file and sheet of a folder: its runs, or the reason that it has none."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.dashboard_file import FILE_NAMES
from pathforge_core.formats.layout_text import RuleInUse, layout_text
from pathforge_core.formats.table_files import WORKBOOK_SUFFIXES, sheet_names
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.rule import SHEET, Rule
from pathforge_core.model.run import Run
from pathforge_core.runtime.stamp import stamps_in
from pathforge_core.workspace.catalog import Catalog
from pathforge_core.workspace.walk import walk


class FileEntry(NamedTuple):
    """One file, or one sheet of a workbook that has several. The fields are the JSON's keys."""

    #: From the opened folder.
    file: str
    sheet: str | None
    #: As in a rule. It is None where that is an open question.
    holds: str | None
    runs: tuple[str, ...]
    #: Why it has no run, or is not scored or not in the table.
    reason: str | None


def inventory(catalog: Catalog) -> list[FileEntry]:
    """List all files other than hidden ones."""
    files, base = catalog.files, catalog.location.base
    rules = {each.path: files.rules[x.path].rule for x in files.files for each in x.files.data}
    owners: dict[Path, list[Run]] = {}
    for run in catalog.found:
        for file in run.files:
            owners.setdefault(file.path, []).append(run)
    read = {file.path for file in stamps_in((catalog.found, catalog.audited, catalog.raw))}
    entries: list[FileEntry] = []
    for path in _files_on_disk(catalog):
        shown, runs = Path(os.path.relpath(path, base)).as_posix(), owners.get(path, [])
        if rule := rules.get(path):
            entries += _by_rule(shown, path, rule, runs)
        elif runs:
            holds = runs[0].task.holds if runs[0].lists_samples else "metrics"
            entries.append(FileEntry(shown, None, holds, tuple(run.id for run in runs), None))
        else:
            places = (what for at, what in files.skipped if path.is_relative_to(at))
            reason = next(
                places, "read along with the runs" if path in read else "no table of results"
            )
            reason = "the folder's settings" if path.name.lower() in FILE_NAMES else reason
            entries.append(FileEntry(shown, None, "nothing", (), reason))
    return entries


def rules_in_use(catalog: Catalog) -> list[RuleInUse]:
    """Return each rule with its files. One run of each is read, as that may raise a question."""
    files = catalog.files
    paths: dict[int, list[str]] = {at: [] for at in range(len(files.layout.rules))}
    for path, found in files.rules.items():
        for at in found.positions:
            paths[at].append(path)
    runs = {files.path_of(run): run for run in catalog.runs}

    def question(rule: Rule, own: list[str]) -> Problem | None:
        stated = (each.problem for each in (rule, *rule.runs) if each.problem)
        example = next((runs[path] for path in own if path in runs), None)
        read = example.summarize().problems if example and rule.holds == "predictions" else ()
        asked = (each for each in read if each.questions)
        return next((each for each in (*stated, *asked) if each.severity == "error"), None)

    rules = zip(files.layout.rules, paths.values(), strict=True)
    return [RuleInUse(rule, tuple(own), question(rule, own)) for rule, own in rules]


def dashboard_text(catalog: Catalog, **options: list[str]) -> str:
    """Return the layout in use as ``dashboard.yaml``, with that file's options and any further."""
    own = catalog.location.dashboard_file()[0].other_keys
    return layout_text(rules_in_use(catalog), {**own, **options})


def _files_on_disk(catalog: Catalog) -> Iterator[Path]:
    for start in catalog.location.starts():
        if start.is_dir():
            yield from sorted(x.path / name for x in walk(start, []) for name in x.files)
        else:
            yield start


def _by_rule(shown: str, path: Path, rule: Rule, runs: list[Run]) -> Iterator[FileEntry]:
    problem = next((x.error for x in (rule, *rule.runs) if x.error), None)
    reason = rule.reason or (problem.finding if problem else None)
    if not runs and not reason:
        reasons = {"labels": "labels for other files", "metrics": "a check of the runs beside it"}
        reason = reasons.get(rule.holds or "", "left out by a rule")
    sheets = []
    with suppress(InputError):
        if rule.sheet and path.suffix.lower() in WORKBOOK_SUFFIXES:
            sheets = sheet_names(path)
    for sheet in sheets if len(sheets) > 1 else [None]:
        if sheet and sheet not in rule.sheet:
            other = "a sheet that is not among those of the file's rule"
            yield FileEntry(shown, sheet, "nothing", (), other)
        else:
            own = (run.id for run in runs if not sheet or run.settings.get(SHEET, sheet) == sheet)
            yield FileEntry(shown, sheet, rule.holds, tuple(own), reason)
