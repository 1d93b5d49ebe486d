"""Reading files as a layout says. Nothing here, or below, looks at a file to decide what it is."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.layout import Layout
from pathforge_core.formats.predictions.any_format import ARRAY_SUFFIXES, IFCB_SUFFIXES
from pathforge_core.formats.saved_rows import SavedRows
from pathforge_core.formats.table_files import PICKLE_SUFFIXES, TABLE_SUFFIXES, suffix_of
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.rule import Rule
from pathforge_core.model.run import Run
from pathforge_core.model.settings import is_repeat
from pathforge_core.model.text import count
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.sources.engines.source import engine_runs
from pathforge_core.sources.identities import named_apart
from pathforge_core.sources.location import CLASSIFIER_FOLDER
from pathforge_core.sources.predictions.files import RunFiles, is_named_as_results, run_files_in
from pathforge_core.sources.predictions.joining import LabelSource
from pathforge_core.sources.predictions.run import FileRun
from pathforge_core.sources.predictions.source import file_runs
from pathforge_core.sources.saved.matching import with_saved_results
from pathforge_core.sources.saved.source import rows_in, summary_runs
from pathforge_core.sources.source import Search

#: Formats in which people keep results, and which are not read unless a rule says how.
UNREAD_SUFFIXES = (".pt", ".pth", ".joblib", ".feather", ".rds", ".xls", ".jsonl", ".gz", ".txt")
_OTHER_SUFFIXES = (*PICKLE_SUFFIXES, *IFCB_SUFFIXES, *ARRAY_SUFFIXES)


class LayoutFile(NamedTuple):
    """A file that no source has claimed, and that may hold results."""

    #: From the folder of ``dashboard.yaml``, as the layout's patterns are.
    path: str
    files: RunFiles
    #: How many folders down from the opened one it lies.
    depth: int
    #: Whether it is PATH itself, and whether it is that or lies where only predictions do.
    is_path: bool
    is_expected: bool


def layout_files(search: Search, folder: Path, given: Layout) -> list[LayoutFile]:
    """List the files that the layout must account for. ``folder`` is that of its paths."""
    found = []
    for listing in (*search.predictions, *search.loose):
        is_expected = bool(listing.only) or CLASSIFIER_FOLDER in listing.path.parts
        prefix = f"{Path(os.path.relpath(listing.path, folder)).as_posix()}/".removeprefix("./")
        names = [
            name
            for name in ([listing.only] if listing.only else listing.files)
            if listing.only
            or _may_hold_results(name, is_expected=is_expected or not search.is_organised)
            or (given.rules and given.of(prefix + name).rule.holds not in (None, "nothing"))
        ]
        for files in run_files_in(listing, names):
            path = prefix + files.path.name if files.path != listing.path else prefix[:-1] or "."
            is_path = bool(listing.only) and listing not in search.predictions
            found.append(LayoutFile(path, files, listing.depth, is_path, is_expected))
    return found


def read_layout(
    search: Search, layout: Layout, files: Sequence[LayoutFile]
) -> tuple[list[Run], list[Problem]]:
    """Return the runs in some files, and the problems of those that make no run."""
    rules = {file: layout.of(file.path) for file in files}
    runs = [
        with_settings(run, rules[file].settings)
        for file, own in prediction_runs(search, {f: rules[f].rule for f in files}).items()
        for run in own
    ]
    hits = {f.files.path: (x.rule, x.settings) for f, x in rules.items() if x.rule.holds == "hits"}
    saved: list[Run] = []
    unread: dict[Problem, list[LayoutFile]] = {}
    checks: dict[Stamped, SavedRows] = {}
    for file, (rule, settings, *_) in rules.items():
        try:
            if rule.holds == "metrics" and rule.verifies:
                checks[file.files.data[0]] = rows_in(file.files.data[0], rule)
            elif rule.holds == "metrics":
                rows = summary_runs(search, file.files.data[0], rule)
                saved += [with_settings(run, settings) for run in rows]
        except InputError as error:
            unread.setdefault(replace(error.problem, file=""), []).append(file)
    problems = [
        replace(
            problem, file=own[0].path + f" and {count(len(own) - 1, 'more file')}" * bool(own[1:])
        )
        for problem, own in unread.items()
    ]
    checked, _, lacking = with_saved_results(checks, [r for r in runs if isinstance(r, FileRun)])
    runs = [checked.get(run.id, run) for run in runs]
    return [*engine_runs(search, hits), *runs, *saved], problems + lacking


def prediction_runs(
    search: Search, rules: Mapping[LayoutFile, Rule]
) -> dict[LayoutFile, list[FileRun]]:
    """Make the runs of the files that hold predictions, without the settings from their paths."""
    rules = {file: rule for file, rule in rules.items() if rule.holds == "predictions"}
    labels = LabelSource.of(search.options) if rules else None
    is_shared = len(rules) > 1 or any(rule.runs or rule.run_columns for rule in rules.values())
    labels = labels and labels._replace(is_shared=is_shared)
    return {
        file: list(file_runs(search, with_labels(search, file.files, rule), rule, labels))
        for file, rule in rules.items()
    }


def with_labels(search: Search, files: RunFiles, rule: Rule) -> RunFiles:
    """Add the table of true labels that a rule names. ``*`` in its name is the file's number."""
    if not (name := next(iter(rule.named("labels")), "")):
        return files
    number = "".join(filter(str.isdecimal, files.path.stem))
    return files._replace(labels=stamp(search.sibling(files.path, name.replace("*", number))))


def with_settings(run: Run, from_path: Mapping[str, str]) -> Run:
    """Add the settings that the layout gives a run's file. Folds and seeds come last."""
    if not from_path:
        return run
    ordered = sorted(named_apart(from_path).items(), key=lambda pair: is_repeat(*pair))
    return run.with_path_settings(dict(ordered) | {**run.settings, **dict(ordered)})


def _may_hold_results(name: str, *, is_expected: bool) -> bool:
    if (suffix := suffix_of(name)) in (*TABLE_SUFFIXES, *PICKLE_SUFFIXES, *ARRAY_SUFFIXES):
        return True
    is_named = suffix in (*_OTHER_SUFFIXES, *UNREAD_SUFFIXES) and is_named_as_results(Path(name))
    return is_named or (is_expected and suffix in _OTHER_SUFFIXES)
