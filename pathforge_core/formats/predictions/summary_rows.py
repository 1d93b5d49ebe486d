"""Removing the rows for a total or a mean, which people add to a table of samples."""

from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions import roles
from pathforge_core.formats.table import Table, cell_text
from pathforge_core.model.numbers import numbers_of, parse_number

#: A column "name" may hold methods, of which one may well be called mean.
_ID_COLUMNS = {*roles.ID, *roles.IMAGE, *roles.BY_ROLE["patient"], *roles.BY_ROLE["case"]} - {
    "name"
}
_MIN_ROWS = 5
#: How far rounding may have moved a sum, relative to it; and a mean, relative to the SD.
_SUM_TOLERANCE, _MEAN_TOLERANCE = 1e-3, 5e-3


def without_summary_rows(table: Table) -> Table:
    """Drop the rows whose id is a word such as Total, and a last row that sums the others up."""
    table = _without(table, _named_rows(table))
    return _without(table, [len(table.lines) - 1]) if _ends_in_summary(table) else table


def _without(table: Table, rows: list[int]) -> Table:
    if not 0 < len(rows) < len(table.lines):
        return table
    lines = (*table.summary_lines, *(table.lines[row] for row in rows))
    kept = np.delete(np.arange(len(table.lines)), rows).tolist()
    return replace(table.take(kept), summary_lines=lines)


def _named_rows(table: Table) -> list[int]:
    rows: set[int] = set()
    for at, name in enumerate(table.folded_header):
        if (at and name not in _ID_COLUMNS) or isinstance(table.columns[at], np.ndarray):
            continue
        texts = table.texts(at)
        # Without a mean or a total beside it, SD may be someone's initials.
        if roles.MEAN_WORDS.isdisjoint(map(str.lower, texts)):
            continue
        if name in _ID_COLUMNS or len(set(texts)) > len(texts) / 2:
            words = roles.MEAN_WORDS | roles.SPREAD_WORDS | {"min", "max", "count", "n"}
            rows.update(row for row, text in enumerate(texts) if text.lower() in words)
    return sorted(rows)


def _ends_in_summary(table: Table) -> bool:
    """Return whether the last row holds the sums or means of the others, under any title."""
    if len(table.lines) <= _MIN_ROWS:
        return False
    last = [cell_text(cells[-1]) for cells in table.columns]
    numeric = [at for at, text in enumerate(last) if np.isfinite(parse_number(text))]
    titles = [(at, text) for at, text in enumerate(last) if text and at not in numeric]
    if len(titles) > 1 or len(numeric) + ("" in last) < 2 or not numeric:
        return False
    # A row can equal the means by chance, so it must also lack an id, which would have a digit.
    has_no_id = not any(map(str.isdigit, titles[0][1])) if titles else "" in last
    for at in numeric:
        cells = table.columns[at]
        values = numbers_of(cells if isinstance(cells, np.ndarray) else table.plain_texts(at))
        above, value = values[:-1][np.isfinite(values[:-1])], values[-1]
        if len(above) < _MIN_ROWS:
            return False
        is_sum = abs(value - above.sum()) < _SUM_TOLERANCE * abs(value) and value not in above
        if not (
            is_sum or (has_no_id and abs(value - above.mean()) < _MEAN_TOLERANCE * above.std())
        ):
            return False
    return all(table.texts(at).count(text) == 1 for at, text in titles)
