"""A first look at the files, to learn what they hold. Each header is read once."""

import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from pathforge_core.formats.files import blaming
from pathforge_core.formats.large_tables import read_sample
from pathforge_core.formats.predictions.any_format import array_names, is_table
from pathforge_core.formats.rankings.columns import shape_of
from pathforge_core.formats.table_files import (
    PARQUET_SUFFIXES,
    PICKLE_SUFFIXES,
    WORKBOOK_SUFFIXES,
    is_text_table,
    sheet_names,
    suffix_of,
)
from pathforge_core.inference import other_tables
from pathforge_core.inference.column import Columns
from pathforge_core.inference.roles_of_table import recognised
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import TABLE_KEYS, Rule
from pathforge_core.model.text import normalize_name
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.prefetch import for_many
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.engines.files import shape_in
from pathforge_core.sources.predictions.files import RunFiles, is_named_as_results
from pathforge_core.sources.predictions.table_file import TableFile

_LINE_BYTES = 2**16
_ROWS_PREVIEWED = 300
_OUTCOMES_ONLY = "a table of outcomes with no column of predictions"


@dataclass(frozen=True, slots=True)
class FilePreview:
    """What some rows of a file reveal. ``header`` is empty if the file cannot be read."""

    #: The names of the columns or arrays.
    header: tuple[str, ...] = ()
    #: The sheets that have this header, if the workbook has several sheets.
    sheets: tuple[str, ...] = ()
    #: Those that hold another table that may be one of results.
    other_sheets: tuple[str, ...] = ()
    holds_hits: bool = False
    is_summary: bool = False
    #: Whether it has a row for each method and a column for each data set, or the reverse.
    is_grid: bool = False
    #: Whether it clearly holds predicted numbers, such as risks.
    holds_values: bool = False
    #: What the table holds, if that is neither predictions nor a summary.
    other_content: str = ""
    #: Whether a file with the same first line has the same header.
    starts_with_header: bool = False

    @property
    def names_predictions(self) -> bool:
        """Whether the name of any column or array suggests a prediction or a score."""
        return self.holds_values or any(
            v.names_prediction(x) or v.names_score(x) for x in self.header
        )

    def has(self, *names: str) -> bool:
        known = set(map(normalize_name, self.header))
        return all(normalize_name(name.removesuffix(".npy")) in known for name in names)


def previews_of(rules: Mapping[RunFiles, Rule]) -> dict[RunFiles, FilePreview]:
    """Preview files under the user's rules. Of those that share a header, the largest is opened."""
    of_table = {rule: rule.only(*TABLE_KEYS, "label", "id") for rule in set(rules.values())}
    alike: dict[Hashable, list[RunFiles]] = {}
    for files, rule in rules.items():
        has_labels = bool(files.selection and files.selection.exists)
        key = _header_key(files.data[0]) or files, of_table[rule], has_labels
        alike.setdefault(key, []).append(files)

    def opened(chosen: list[RunFiles]) -> list[FilePreview]:
        return for_many(_preview, [(files, of_table[rules[files]]) for files in chosen])

    examples = [max(each, key=lambda files: files.data[0].size) for each in alike.values()]
    previews = {
        files: preview
        for each, preview in zip(alike.values(), opened(examples), strict=True)
        for files in each
        if preview.starts_with_header or len(each) == 1
    }
    rest = [files for files in rules if files not in previews]
    previews |= zip(rest, opened(rest), strict=True)
    return {files: previews[files] for files in rules}


@cached
def _header_key(file: Stamped) -> Hashable:
    """Return a value that files with one header share, or None if that takes reading them."""
    path, suffix = file.path, suffix_of(file.path.name)
    if suffix in PICKLE_SUFFIXES:  # One program wrote the numbered files of a folder.
        return path.parent, re.sub("[0-9]+", "", path.name)
    with suppress(InputError), blaming(path):
        if suffix in PARQUET_SUFFIXES and path.is_file():
            from pyarrow import parquet

            return tuple(parquet.read_schema(path).names)
        if is_table(path) and is_text_table(path) and file.size and path.is_file():
            with path.open("rb") as stream:
                return stream.readline(_LINE_BYTES)
    return None


@cached
def _preview(files: RunFiles, rule: Rule) -> FilePreview:
    path = files.data[0].path
    # Errors in the file are reported later, when its run is scored.
    with suppress(InputError), blaming(path):
        if not is_table(path):
            return FilePreview(tuple(array_names([file.path for file in files.data])))
        if suffix_of(path.name) not in PICKLE_SUFFIXES and shape_in(files.data[0], ()):
            line = _header_key(files.data[0])
            names = re.split("[,;\t]", line.decode(errors="replace")) if type(line) is bytes else ()
            is_first = shape_of(list(map(normalize_name, names))) is not None
            return FilePreview(holds_hits=True, starts_with_header=is_first)
        return _of_table(TableFile.of(files, rule))
    is_list = other_tables.names_a_split_list(path.stem) and not is_named_as_results(path)
    line = _header_key(files.data[0])
    has_one_column = isinstance(line, bytes) and not re.search(rb"[,;\t| ]", line.strip())
    return FilePreview(other_content=other_tables.SPLIT_LIST if is_list and has_one_column else "")


def _of_table(file: TableFile) -> FilePreview:
    table, path = file.read(read_sample), file.files.path
    preview = FilePreview(tuple(table.header))
    if suffix_of(path.name) in WORKBOOK_SUFFIXES and len(sheet_names(path)) > 1:
        others = (TableFile.of(file.files, file.rule, name).read() for name in table.other_sheets)
        alike = [each.sheet for each in others if each.header == table.header and each.lines]
        unlike = tuple(name for name in table.other_sheets if name not in alike)
        preview = replace(preview, sheets=(table.sheet, *alike), other_sheets=unlike)
    if not table.lines:
        return preview
    is_first = table.has_header and table.lines[0] <= 1 + is_text_table(path)
    preview = replace(preview, starts_with_header=is_first)
    step = max(1, len(table.lines) // _ROWS_PREVIEWED)
    columns = Columns.of(table.take(range(0, len(table.lines), step)) if step > 1 else table)
    if other_tables.is_grid(columns.all, path.stem):
        return replace(preview, is_summary=True, is_grid=True)
    if (match := recognised(columns, Rule())[1]) == "yes":
        return replace(preview, holds_values=True)
    if other_tables.is_summary(columns):
        return replace(preview, is_summary=True)
    if match == "outcomes only":
        return replace(preview, other_content=_OUTCOMES_ONLY)
    return replace(preview, other_content=other_tables.other_content(columns, path.stem))
