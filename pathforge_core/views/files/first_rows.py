"""The first rows of a file, under the roles that a rule gives its columns."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats.files import blaming
from pathforge_core.formats.large_tables import read_head
from pathforge_core.formats.predictions.any_format import array_names, is_table
from pathforge_core.formats.saved_metrics import read_metrics_table
from pathforge_core.formats.table_files import is_text_table
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import ROLES, Rule
from pathforge_core.runtime.cache import cached
from pathforge_core.sources.predictions.files import RunFiles
from pathforge_core.sources.predictions.table_file import TableFile
from pathforge_core.views.blocks.grid import Cell, Grid, Line
from pathforge_core.views.files.fields import title_of

_ROWS, _MOST_COLUMNS = 4, 30
_LONGEST_CELL, _LONGEST_LINE, _TEXT_BYTES = 40, 120, 4096


class FirstRows(NamedTuple):
    #: The cells, by the name that a rule has for their column. Arrays have a name only.
    columns: dict[str, list[str]]
    #: What to show in their place: the first lines of text that is no table yet, or the error.
    text: str = ""


@cached
def first_rows(files: RunFiles, rule: Rule) -> FirstRows:
    path = files.data[0].path
    try:
        with blaming(path):
            if rule.holds == "metrics":
                table = read_metrics_table(path, rule, "".join(rule.sheet[:1]))
            elif not is_table(path):
                return FirstRows({x: [] for x in array_names([file.path for file in files.data])})
            elif rule.labels or rule.where:  # These need every row.
                table = TableFile.of(files, rule).read()
            else:
                table = TableFile.of(files, rule).read(read_head)
            table = table.take(range(min(_ROWS, len(table.lines))))
            return FirstRows({table.reference(x): table.texts(x) for x in range(len(table.header))})
    except InputError as error:
        return FirstRows({}, _first_lines(path) or error.problem.finding)


def under_roles(columns: dict[str, list[str]], rule: Rule) -> Grid:
    """Lay out the rows. The columns that have a role come first."""
    roles = {column: f"Setting: {name}" for name, column in rule.run_columns}
    roles |= {column: f"Metric: {name}" for column, name in rule.metrics}
    for each in (rule, *rule.runs):
        roles |= {name: title_of(role, rule) for role in ROLES for name in each.named(role)}
    if rule.metric:
        roles = dict.fromkeys(columns, f"Metric: {rule.metric}") | roles
    names = sorted(columns, key=lambda x: x not in roles or x in rule.ignore)[:_MOST_COLUMNS]
    head = [Cell(roles[x]) if x in roles else Cell("No role", style="quiet") for x in names]
    rows = zip(*(columns[name] for name in names), strict=True)
    lines = [Line([Cell(name, style="best") for name in names])]
    lines += (Line([Cell(_shortened(text)) for text in row]) for row in rows)
    foot = Cell(aside=f"{len(names)} of {len(columns):,} columns are shown.")
    return Grid("first_rows", head, lines, foot if len(names) < len(columns) else None)


def _first_lines(path: Path) -> str:
    with suppress(InputError), blaming(path):
        if is_text_table(path) and path.is_file():
            with path.open("rb") as file:
                lines = file.read(_TEXT_BYTES).decode(errors="replace").expandtabs().splitlines()
            if all(map(str.isprintable, lines[:_ROWS])):
                return "\n".join(_shortened(line, _LONGEST_LINE) for line in lines[:_ROWS])
    return ""


def _shortened(text: str, length: int = _LONGEST_CELL) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."
