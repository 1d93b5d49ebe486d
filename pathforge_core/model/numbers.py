"""Numbers as people and programs write them: decimal marks, thousands and missing-value codes."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pathforge_core.model.arrays import Flags, Floats
from pathforge_core.model.problem import ask

_OTHER_MARK = {".": ",", ",": "."}
#: A number whose separator is no decimal mark: by its kind, or because a further mark follows.
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}([ '\u2019]|[.,](?=\d+[.,]))\d{3}(\1\d{3})*((?!\1)[.,]\d+)?"
)
#: A negative number, as spreadsheets' accounting formats write it.
_ACCOUNTING = re.compile(r"\((.+)\)|(.+)-")
#: In cells joined by line breaks: a number, which an exponent, a unit or a spread may follow.
_CELL = r"(?m)^ *[-+−(]?(?:{}) *(?:[-)]?$|[eE][-+]?\d|[%±(\[+])"
_THOUSAND = r"[1-9]\d{0,2}"
_AMBIGUOUS = re.compile(_CELL.format(rf"{_THOUSAND}[.,]\d{{3}}(?![eE])"))
_WHOLE = re.compile(_CELL.format(_THOUSAND))
_HUNDREDS = re.compile(_CELL.format(r"[1-9]\d{2}"))
_HUNDREDS_AND_MORE = re.compile(_CELL.format(r"[1-9]\d{2}[.,]\d{3}"))
#: For each decimal mark, the numbers that can be read with that mark alone.
_PROOFS = {
    mark: re.compile(
        _CELL.format(
            rf"(?!{_THOUSAND}[{mark}]\d{{3}}(?![\deE]))[\d '\u2019{other}]*[{mark}]\d+"
            rf"|{_THOUSAND}(?:[{other}]\d{{3}}){{2,}}"
        )
    )
    for mark, other in _OTHER_MARK.items()
}
#: The codes by which statistics packages and clinical databases mark a missing value.
MISSING_CODES = (
    *(-99, -999, -9999, -99999, -99.9, -999.9, -998, -997, -9998, -888, -8888, -777, -7777),
    *(999, 9999, 99999, 999.9, 9998, 8888),
)


def parse_number(cell: Any) -> float:
    """Return a cell's number, or NaN. A single point or comma is a decimal mark, and 50% is 0.5.

    Pass a column through ``without_thousands_separators`` first, if it may hold ``1,653``.
    """
    if cell == "":
        return np.nan
    text = unicodedata.normalize("NFKC", str(cell)).strip().replace("−", "-")
    if text.endswith((")", "-")) and (negative := _ACCOUNTING.fullmatch(text)):
        text = f"-{negative[1] or negative[2]}"
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    try:
        return float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)
    except ValueError:
        return np.nan


def numbers_of(cells: Sequence[Any] | Floats) -> Floats:
    """Apply ``parse_number`` to each cell."""
    if isinstance(cells, np.ndarray):
        return cells.astype(float, copy=False)
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except (TypeError, ValueError):
        return np.fromiter(map(parse_number, cells), float, len(cells))


def decimal_marks(cells: Sequence[Any]) -> set[str]:
    """Return the decimal marks that some cell proves, as ``0,5`` does and ``1,653`` does not."""
    return _proven_marks(_joined(cells))


def without_thousands_separators(
    cells: Sequence[Any], name: str, marks_of_file: Callable[[], set[str]] = set
) -> Sequence[Any]:
    """Rewrite the column ``name`` with decimal points only, if it has a number such as ``1,653``.

    The decimal mark is the one that the column proves, or else the one that its file does. If
    neither does, raise ``InputError``.
    """
    text = _joined(cells)
    marks = _proven_marks(text)
    # A column that proves both marks was put together from parts, and each mark is decimal.
    is_plain = "," not in text and ("." in marks or "." not in text)
    if is_plain or len(marks) > 1 or not (ambiguous := _AMBIGUOUS.search(text)):
        return cells
    # Beside 653, 1.140 is no decimal just because another column has decimal points.
    is_doubted = not marks and len(_HUNDREDS.findall(text)) > len(_HUNDREDS_AND_MORE.findall(text))
    marks = marks or marks_of_file()
    if len(marks) == 1 and not (is_doubted and min(marks) in ambiguous[0]):
        return with_decimal_points(cells, *marks)
    # A program that writes three decimals does so in every row, and never writes a bare 630.
    if "," not in ambiguous[0] and not _WHOLE.search(text):
        return cells
    raise ask(
        "unclear-decimal",
        f"It is unclear whether the column {name} has decimal marks or thousands separators",
        "State its decimal mark in the layout, or save it without thousands separators.",
        found=[ambiguous[0].strip()],
        decimal=_OTHER_MARK,
    )


def with_decimal_points(cells: Sequence[Any], mark: str) -> Sequence[Any]:
    """Rewrite the numbers whose decimal mark is ``mark`` with a point, and no other separator."""
    plain = str.maketrans({_OTHER_MARK[mark]: "", mark: "."})
    is_number = re.compile(_CELL.format(r"[\d.,]+")).match
    return [c.translate(plain) if isinstance(c, str) and is_number(c) else c for c in cells]


def missing_codes(values: Floats) -> Flags:
    """Mark the codes for a missing value, such as -999, that lie far outside the other values."""
    is_code = np.isin(values.astype(np.float32), np.array(MISSING_CODES, np.float32))
    others = values[~is_code & np.isfinite(values)]
    if not is_code.any() or not len(others):
        return np.zeros(len(values), bool)
    low, high, span = others.min(), others.max(), np.ptp(others)
    # A real value is seldom far out, and more seldom still both far out and repeated.
    is_above, is_below = is_code & (values > high), is_code & (values < low)
    above = span / 2 if is_above.sum() > 1 else span
    below = span / 4 if is_below.sum() > 1 else span
    return is_code & ((values > high + above) | (values < (0 if low >= 0 else low - below)))


def _proven_marks(text: str) -> set[str]:
    # A mark that the text lacks is not searched for, as a search that fails reads every cell.
    present = [mark for mark in _PROOFS if mark in text]
    marks = {mark for mark in present if _PROOFS[mark].search(text)}
    return marks or {
        _OTHER_MARK[mark] for mark in present if _PROOFS[_OTHER_MARK[mark]].search(text)
    }


def _joined(cells: Sequence[Any]) -> str:
    """Join the cells that are text. Those that a file holds as numbers have no marks."""
    if isinstance(cells, np.ndarray):
        return ""
    try:
        return "\n".join(cells)
    except TypeError:
        return "\n".join([cell for cell in cells if isinstance(cell, str)])
