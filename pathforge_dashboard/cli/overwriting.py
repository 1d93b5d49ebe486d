"""Keeping ``-o`` from replacing a file that the command reads."""

import io
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from pathforge_core.formats.table_files import TABLE_SUFFIXES
from pathforge_core.runtime.stamp import stamps_in
from pathforge_core.workspace.workspace import Workspace

#: The key of the click context under which it is noted that the search of PATH finds the output.
_IS_FOUND = "pathforge_dashboard.output_is_found"
_HEADER_BYTES = 10_000


def check_output(workspace: Workspace, output: Path | None) -> None:
    """Refuse an output that the user also names as an input, before any work is done."""
    if output is None or not output.is_file():
        return
    catalog = workspace.catalog
    refuse_if_among(output, [workspace.path, *(file.path for file in catalog.option_files())])
    folders = (start.resolve() for start in catalog.location.starts())
    is_searched = any(map(output.resolve().is_relative_to, folders))
    of_runs = stamps_in((catalog.found, catalog.found_series, catalog.audited, catalog.raw))
    click.get_current_context().meta[_IS_FOUND] = (
        is_searched and output.suffix.lower() in (*TABLE_SUFFIXES, ".json")
    ) or _is_among(output, (file.path for file in of_runs))


def check_replacement(output: Path, data: bytes) -> None:
    """Refuse to replace a file among the results, unless it is an earlier output like this one."""
    if click.get_current_context().meta.get(_IS_FOUND):
        with suppress(Exception):  # What cannot be parsed is no output of ours.
            if _header(output.read_bytes()) == _header(data):
                return
        raise _refusal(output)


def refuse_if_among(output: Path | None, inputs: Iterable[Path]) -> None:
    if output and _is_among(output, inputs):
        raise _refusal(output)


def _is_among(output: Path, inputs: Iterable[Path]) -> bool:
    """Compare the files themselves, as links and letter case give a file several paths."""
    return output.is_file() and any(path.is_file() and path.samefile(output) for path in inputs)


def _header(data: bytes) -> list[str]:
    """Return the words of a table's first row, or the first key of JSON."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        from openpyxl import load_workbook

        rows = load_workbook(io.BytesIO(data), read_only=True).worksheets[-1].values
        return list(map(str, next(rows)))
    start = re.split("[\n:]", data[:_HEADER_BYTES].decode(errors="replace").lstrip("{[ \n"))[0]
    return re.findall(r"[^\W\d]+", start)


def _refusal(output: Path) -> click.UsageError:
    return click.UsageError(
        f"-o would replace {output}, which is one of the command's inputs. Nothing was written. "
        "Give -o another file."
    )
