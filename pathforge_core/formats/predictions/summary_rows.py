"""Removing the rows for a total or a mean, which people add to a table of samples."""

import re
from dataclasses import replace

import numpy as np

from pathforge_core.formats.table import Table, cell_text
from pathforge_core.model.numbers import numbers_of, parse_number
from pathforge_core.model.vocabulary import (
    CASE,
    ID,
    IMAGE,
    MEAN_WORDS,
    PATIENT,
    SPREAD_WORDS,
    usual_name,
)

#: A column "name" may hold methods, of which one may well be called mean.
_ID_COLUMNS = {*ID, *IMAGE, *PATIENT, *CASE} - {"name"}
_MIN_ROWS, _MOST_LAST_ROWS = 5, 4
#: A word that stands by itself, and so is no part of an id such as total_7 or SUM 149.
_ALONE = r"(?i)(?<![\w/.-])(?:{})(?![\w/-]| \d)"
_MEAN_WORDS = (*MEAN_WORDS, "median")
_MEAN = re.compile(_ALONE.format("|".join(_MEAN_WORDS)))
_STATISTIC = re.compile(
    _ALONE.format("|".join((*MEAN_WORDS, *SPREAD_WORDS))) + r"|^(?:min|max|count|n|(?:25|50|75)%)$"
)
#: How far rounding may have moved a sum, relative to it; and a mean, relative to the SD.
_SUM_TOLERANCE, _MEAN_TOLERANCE = 1e-3, 5e-3


def without_summary_rows(table: Table) -> Table:
    """Drop the rows whose id has a word such as Total, and last rows that sum the others up."""
    table = _without(table, _named_rows(table))
    size = len(table.lines)
    for row in range(size - 1, max(size - 1 - _MOST_LAST_ROWS, _MIN_ROWS - 1), -1):
        if _sums_up(table, row):
            return _without(table, list(range(row, size)))
        if _has_id(table, row):
            break
    return table


def _without(table: Table, rows: list[int]) -> Table:
    if not 0 < len(rows) < len(table.lines):
        return table
    lines = (*table.summary_lines, *(table.lines[row] for row in rows))
    kept = np.delete(np.arange(len(table.lines)), rows).tolist()
    return replace(table.take(kept), summary_lines=lines)


def _named_rows(table: Table) -> list[int]:
    rows: set[int] = set()
    for at, name in enumerate(map(usual_name, table.header)):
        if (at and name not in _ID_COLUMNS) or isinstance(table.columns[at], np.ndarray):
            continue
        texts = table.texts(at)
        # Without a mean or a total beside it, SD may be someone's initials.
        joined = "\n".join(texts).lower()
        if not (any(word in joined for word in _MEAN_WORDS) and _MEAN.search(joined)):
            continue
        found = [row for row, text in enumerate(texts) if _STATISTIC.search(text)]
        are_titles = all(_STATISTIC.fullmatch(texts[row]) for row in found)
        # Where many ids have such a word, as in "total gastrectomy 7", it is part of their names.
        are_few = are_titles or len(found) <= len(texts) / 5
        if are_few and (name in _ID_COLUMNS or len(set(texts)) > len(texts) / 2):
            rows.update(found)
    return sorted(rows)


def _has_id(table: Table, row: int) -> bool:
    """Return whether a row is like a sample's, by beginning with text that has a digit."""
    return any(map(str.isdigit, cell_text(table.columns[0][row])))


@np.errstate(over="ignore", invalid="ignore")  # A sum of huge values is then no match.
def _sums_up(table: Table, row: int) -> bool:
    """Return whether a row holds the sums or means of those above it, under any title."""
    last = [cell_text(cells[row]) for cells in table.columns]
    numeric = [at for at, text in enumerate(last) if np.isfinite(parse_number(text))]
    titles = [(at, text) for at, text in enumerate(last) if text and at not in numeric]
    if len(titles) > 1 or len(numeric) + ("" in last) < 2 or not numeric:
        return False
    # A row can equal the means by chance, so it must also lack an id, which would have a digit.
    has_no_id = not any(map(str.isdigit, titles[0][1])) if titles else "" in last
    for at in numeric:
        cells = table.columns[at]
        values = numbers_of(cells if isinstance(cells, np.ndarray) else table.plain_texts(at))
        above, value = values[:row][np.isfinite(values[:row])], values[row]
        if len(above) < _MIN_ROWS:
            return False
        is_sum = abs(value - above.sum()) < _SUM_TOLERANCE * abs(value) and value not in above
        if not (
            is_sum or (has_no_id and abs(value - above.mean()) < _MEAN_TOLERANCE * above.std())
        ):
            return False
    return all(table.texts(at).count(text) == 1 for at, text in titles)
