"""Finding the header row of a table of predictions, or detecting that there is none."""

import numpy as np

from pathforge_core.formats.saved_metrics import metric_column
from pathforge_core.formats.table import HeaderRule, Row, cell_text, heading
from pathforge_core.model.numbers import numbers_of
from pathforge_core.model.rule import Rule
from pathforge_core.model.text import means_missing, normalize_name
from pathforge_core.model.vocabulary import CLEARLY_TRUTH, ID, LABEL, PREDICTED, TARGET, names_score

# "true" is also a value, in a table without a header.
_KNOWN = frozenset((*CLEARLY_TRUTH, *TARGET, *LABEL, *PREDICTED, *ID)) - {"true"}


def header_rule(rule: Rule) -> HeaderRule:
    """Return how to find the table that a rule is about. Of its sheets, that is the first."""
    wanted = _KNOWN.union(
        name for name in map(normalize_name, rule.named("label")) if not name.isdecimal()
    )

    def is_header(names: list[str]) -> bool:
        if any(map(metric_column, names)) and np.isnan(numbers_of(names)).all():
            return True
        if not _is_wide(names):
            return False
        if not wanted.isdisjoint(names) or "metric" in names:
            return True
        scores = (name for name in names if len(name) < 40 and names_score(name))
        return len(set(scores)) > 1

    expected = "a column of true labels, and scores or predicted labels"
    return HeaderRule(
        _is_wide if rule.header is False else is_header,
        expected,
        _is_wide,
        _starts_with_data if rule.header is None else lambda _: not rule.header,
        sheet="".join(rule.sheet[:1]),
        separator=rule.separator.replace("\\t", "\t"),
        decimal_mark=rule.decimal or "",
    )


def _is_wide(names: list[str]) -> bool:
    return sum(map(bool, names)) > 1


def _starts_with_data(rows: list[Row]) -> bool:
    """Return whether the first row resembles the rows below it, and so is not a header."""
    first, *below = (row for row in rows if len(row) == len(rows[0]))
    names = [heading(cell) for cell in first]
    if not below or not _KNOWN.isdisjoint(map(normalize_name, names)) or metric_column(names[-1]):
        return False
    numbers = list(map(str, range(len(names))))
    if names == numbers or (names[1:] == numbers[:-1] and (len(names) > 3 or not names[0])):
        return False  # pandas numbers the columns that have no names.
    alike = [_is_like(name, cells) for name, *cells in zip(names, *below, strict=True)]
    fractions = int(np.count_nonzero(np.nan_to_num(numbers_of(names), posinf=0, neginf=0) % 1))
    return any(alike) and (False not in alike or (fractions > 1 and alike[0] is not False))


def _is_like(name: str, cells: list[object]) -> bool | None:
    """Return whether ``name`` resembles the cells below it, or None if undecidable, as for ids."""
    if not name or means_missing(name):
        return None
    texts = [text for text in map(cell_text, cells) if text]
    if texts and np.isfinite(numbers_of(texts)).mean() > 0.5:
        return bool(np.isfinite(numbers_of([name])[0]))
    return True if name in texts and len(set(texts)) > 1 else None
