"""A first look at the files: which hold predictions, and how many runs. Each header gets one."""

import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pathforge_core.formats.files import blaming
from pathforge_core.formats.large_tables import read_head, read_numeric_table
from pathforge_core.formats.predictions import other_tables, roles
from pathforge_core.formats.predictions.any_format import array_names, is_table
from pathforge_core.formats.predictions.headers import layout_for
from pathforge_core.formats.predictions.runs_in_columns import ColumnGroup, column_groups
from pathforge_core.formats.predictions.runs_in_table import (
    RunsInTable,
    may_hold_several_runs,
    runs_in_table,
)
from pathforge_core.formats.predictions.shared_roles import SharedRoles
from pathforge_core.formats.table import Table
from pathforge_core.formats.table_files import PICKLE_SUFFIXES, is_text_table
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.problem import InputError
from pathforge_core.model.task import Task
from pathforge_core.model.text import folded
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.prefetch import for_many
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.all_tasks import VALUE_TASKS
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.predictions.files import RunFiles, is_named_as_results
from pathforge_core.tasks.values import Match

_LINE_BYTES = 2**16
_OUTCOMES_ONLY = "a table of outcomes with no column of predictions"


@dataclass(frozen=True, slots=True)
class FilePreview:
    """What the first rows of a file reveal. ``header`` is empty if the file cannot be read."""

    header: tuple[str, ...] = ()
    #: The file whose rows were looked at, which may be another with the same header.
    example: Stamped | None = None
    is_summary: bool = False
    #: What the table holds, if that is neither predictions nor a summary.
    other_content: str = ""
    may_hold_several_runs: bool = False
    #: Whether it clearly holds predicted numbers, such as risks.
    holds_values: bool = False
    #: Whether a file with the same first line has the same header.
    starts_with_header: bool = False

    @property
    def columns(self) -> frozenset[str]:
        """The normalised names of the columns or arrays."""
        return frozenset(map(folded, self.header))

    @property
    def names_predictions(self) -> bool:
        """Whether the name of any column or array suggests a prediction or a score."""
        names = (roles.names_prediction(name) or roles.names_score(name) for name in self.header)
        return self.holds_values or any(names)

    def has(self, *names: str) -> bool:
        return self.columns.issuperset(folded(name.removesuffix(".npy")) for name in names)


def previews_of(labels: Mapping[RunFiles, str]) -> dict[RunFiles, FilePreview]:
    """Preview files, each with the name of its label column if that was given.

    Of the files that share a header, only the largest is opened.
    """
    alike: dict[Hashable, list[RunFiles]] = {}
    for files, label in labels.items():
        alike.setdefault((_header_key(files.data[0]) or files, label), []).append(files)

    def opened(chosen: Sequence[RunFiles]) -> list[FilePreview]:
        return for_many(_preview, [(files.data, labels[files]) for files in chosen])

    examples = [max(each, key=lambda files: files.data[0].size) for each in alike.values()]
    previews = {
        files: preview
        for each, preview in zip(alike.values(), opened(examples), strict=True)
        for files in each
        if preview.starts_with_header or len(each) == 1
    }
    rest = [files for files in labels if files not in previews]
    previews |= zip(rest, opened(rest), strict=True)
    return {files: previews[files] for files in labels}


@cached
def groups_of(
    example: Stamped, mapping: ColumnMapping
) -> list[tuple[ColumnGroup, SharedRoles | None]]:
    """Return the runs that lie side by side under a header, and the roles of their columns."""
    with suppress(InputError), blaming(example.path):
        head = _head(example, mapping.label)
        return [
            (group, SharedRoles.of(head.without(group.hidden), group.mapping))
            for group in column_groups(head, mapping)
        ]
    return [(ColumnGroup(mapping=mapping), None)]


def task_of(table: Table, mapping: ColumnMapping) -> str:
    """Return the name of a table's task, or an empty string if the user has to say."""
    if mapping.task or not table.lines:
        return mapping.task or CLASSIFICATION.name
    task, match = _recognised(table, mapping)
    return "" if match == "maybe" else task.name


@cached
def task_of_file(file: Stamped, mapping: ColumnMapping, hidden: tuple[str, ...]) -> str:
    """As ``task_of``, from a file's first rows without the ``hidden`` columns."""
    with suppress(InputError), blaming(file.path):
        if is_table(file.path):
            return task_of(_head(file, mapping.label).without(hidden), mapping)
    return mapping.task or CLASSIFICATION.name


def _recognised(table: Table, mapping: ColumnMapping) -> tuple[Task, Match]:
    matches = ((task, task.recognise(table, mapping)) for task in VALUE_TASKS)
    return next((pair for pair in matches if pair[1] != "no"), (CLASSIFICATION, "no"))


@cached
def runs_by_rows(file: Stamped, label: str) -> RunsInTable:
    with suppress(InputError), blaming(file.path):
        if (table := read_numeric_table(file.path, layout_for(label))).lines:
            return runs_in_table(table)
    return RunsInTable({})


@cached
def _header_key(file: Stamped) -> Hashable:
    """Return a value that files with one header share, or None if that takes reading them."""
    path = file.path
    if path.suffix.lower() in PICKLE_SUFFIXES:  # One program wrote the numbered files of a folder.
        return path.parent, re.sub("[0-9]+", "", path.name)
    if is_table(path) and is_text_table(path) and file.size and path.is_file():
        with suppress(OSError), path.open("rb") as stream:
            return stream.readline(_LINE_BYTES)
    return None


@cached
def _head(file: Stamped, label: str) -> Table:
    return read_head(file.path, layout_for(label))


@cached
def _preview(files: tuple[Stamped, ...], label: str) -> FilePreview:
    path = files[0].path
    # Errors in the file are reported later, when its run is scored.
    with suppress(InputError), blaming(path):
        if not is_table(path):
            return FilePreview(tuple(array_names([file.path for file in files])))
        preview = FilePreview(tuple((head := _head(files[0], label)).header), files[0])
        if not head.lines:
            return preview
        is_first = head.has_header and head.lines[0] <= 1 + is_text_table(path)
        preview = replace(preview, starts_with_header=is_first)
        match = _recognised(head, ColumnMapping())[1]
        if match == "yes":
            several = may_hold_several_runs(head)
            return replace(preview, holds_values=True, may_hold_several_runs=several)
        if other_tables.is_summary(head):
            return replace(preview, is_summary=True)
        return replace(
            preview,
            other_content=_OUTCOMES_ONLY
            if match == "outcomes only"
            else other_tables.other_content(head, path.stem),
            may_hold_several_runs=may_hold_several_runs(head),
        )
    is_list = other_tables.names_a_split_list(path.stem) and not is_named_as_results(path)
    return FilePreview(
        other_content=other_tables.SPLIT_LIST if is_list and _has_one_column(files[0]) else ""
    )


def _has_one_column(file: Stamped) -> bool:
    line = _header_key(file)
    return isinstance(line, bytes) and not re.search(rb"[,;\t| ]", line.strip())
