"""The manual's table of options. ``python -m tests.manual`` rewrites it from their fields."""

import re

from pathforge_core.model.options import OPTIONS, Options, choices_of, flags_of
from tests.conftest import REPOSITORY

PAGE = REPOSITORY / "docs/reference/options.md"


def row(name):
    option, flags = OPTIONS[name], flags_of(name)
    value = "\\|".join(choices_of(name)) or ("" if "/" in flags[0] else option.metavar)
    flag = f"`{', '.join(flags).replace('/', ', ')} {value}".strip() + "`"
    meaning = re.sub(r"\S*\{\S*csv", r"`\g<0>`", option.help)
    meaning += " Repeatable." if Options.model_fields[name].default == () else ""
    meaning += "" if option.is_in_file else " Not in the file."
    return f"| `{name}` | {flag} | {option.url and f'`{option.url}`'} | {meaning} |\n"


def current_text():
    head = "| Name | Flag | In a link | Meaning |\n|---|---|---|---|\n"
    tables = iter(
        head + "".join(row(name) for name in OPTIONS if OPTIONS[name].shapes_table == of_table)
        for of_table in (False, True)
    )
    return re.sub(r"(?m)(^\|.*\n)+", lambda _: next(tables), PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(current_text())
