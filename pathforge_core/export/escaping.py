"""Keeping users' text from acting in Markdown and in spreadsheets."""

import re
from typing import Any

from pathforge_core.model.characters import replace_forbidden
from pathforge_core.model.text import as_number

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$!#@:]|(?<=www)\.")


def on_one_line(text: str) -> str:
    return replace_forbidden(" ".join(text.splitlines()))


def for_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and as_number(text) is None
    return f"'{text}" if is_formula else text


def excel_cell(page: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(page, replace_forbidden(value))
    # Left alone, "=1+1" would be saved as a formula, and "001" turn into 1 when edited.
    cell.data_type, cell.number_format = "s", "@"
    return cell
