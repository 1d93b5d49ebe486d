"""Tables that a program appends to, in which one unfinished row must not spoil the others."""

from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats import limits
from pathforge_core.formats.files import decode, reading
from pathforge_core.formats.table import HeaderRule, heading
from pathforge_core.formats.table_files import find_header, rows_of_text
from pathforge_core.model.text import normalize_name


class Record(NamedTuple):
    #: The cells that are not blank, by their columns' normalized names.
    cells: dict[str, str]
    line: int
    #: Whether the row is truncated. Its last cell may be incomplete, and so is not in ``cells``.
    is_cut: bool

    def get(self, *names: str) -> str:
        """Return the first of these cells that is not blank."""
        return next((self.cells[name] for name in names if name in self.cells), "")


def read_records(path: Path, layout: HeaderRule, *, ends_in_data: bool = False) -> list[Record]:
    """Read the rows. With ``ends_in_data``, a last row without a line break counts as truncated."""
    with reading(path, limits.TABLE_BYTES):
        text = decode(path.read_bytes()).replace("\ufeff", "")
        delimiter, start = find_header(text, layout)
        limits.at_most(limits.TABLE_CELLS, text.count(delimiter), "cells in the table")
        header, *rows = list(rows_of_text(text, delimiter, strict=False))[start:]
    names, records = [normalize_name(heading(cell)) for cell in header], []
    for at, row in enumerate(rows, 1):
        is_open = at == len(rows) and not text.endswith(("\n", "\r"))
        # Some editors drop a blank last cell.
        is_cut = len(row) + (not is_open) < len(names) or (is_open and ends_in_data)
        whole = zip(names, map(str.strip, row[:-1] if is_cut else row), strict=False)
        if any(map(str.strip, row)) and row != header:
            cells = {name: cell for name, cell in whole if cell}
            records.append(Record(cells, start + at + 1, is_cut))
    return records
