"""One table of a file, read as a rule says: its sheet, its rows, and labels from another file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from pathforge_core.formats.large_tables import read_numeric_table
from pathforge_core.formats.predictions.headers import header_rule
from pathforge_core.formats.predictions.tables import read_selection
from pathforge_core.formats.table import HeaderRule, Table
from pathforge_core.model.problem import refuse
from pathforge_core.model.rule import TABLE_KEYS, Rule
from pathforge_core.model.text import count, match_names
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.predictions.files import RunFiles

Reader = Callable[[Path, HeaderRule], Table]


class TableFile(NamedTuple):
    files: RunFiles
    #: Only the keys that bear on the whole table, so that all of its runs share one reading.
    rule: Rule

    @classmethod
    def of(cls, files: RunFiles, rule: Rule, sheet: str = "") -> Self:
        own = rule.only(*TABLE_KEYS, "label")
        if rule.labels:
            own = replace(own, id=rule.id, runs=tuple(run.only("label") for run in rule.runs))
        return cls(files, replace(own, sheet=(sheet,)) if sheet else own)

    def read(self, reader: Reader = read_numeric_table) -> Table:
        files, rule = self
        table = reader(files.data[0].path, header_rule(rule))
        if files.selection and files.selection.exists and (roi := table.find("roi")) is not None:
            labels = read_selection(files.selection.path)
            table = table.plus("true_label", [labels.get(each, "") for each in table.texts(roi)])
        if files.labels:
            table = _with_labels(table, files.labels, rule)
        return table.with_blanks(rule.missing).where(rule.where)

    @cached
    def rows_by_run(self, columns: tuple[str, ...]) -> dict[tuple[str, ...], list[int]]:
        """Return the rows that have each combination of values in these columns."""
        return rows_by_values(shared_table(self), columns)


@cached
def shared_table(file: TableFile) -> Table:
    """Read a table once for all of its runs."""
    return file.read()


def rows_by_values(table: Table, columns: Sequence[str]) -> dict[tuple[str, ...], list[int]]:
    rows: dict[tuple[str, ...], list[int]] = {}
    texts = (table.texts(table.position(name)) for name in columns)
    for row, values in enumerate(zip(*texts, strict=True)):
        rows.setdefault(values, []).append(row)
    return rows


def _with_labels(table: Table, file: Stamped, rule: Rule) -> Table:
    """Add the columns of another table. One whose name is taken gets the prefix ``true_``."""
    labels = read_numeric_table(file.path, header_rule(rule.only("separator", "decimal", "header")))
    if rule.lacks("id"):
        if len(labels.lines) != len(table.lines):
            cause = (
                f"It has {count(len(labels.lines), 'row')}, for {len(table.lines):,} predictions"
            )
            raise refuse(
                "lengths-differ",
                cause,
                "Name a column of ids that both files have.",
                file=file.path,
            )
        key, rows = -1, list(range(len(table.lines)))
    else:
        name = rule.id or next((x for x in table.header if x and x in labels.header), "")
        if not name:
            remedy = "If their rows are in the same order, set id to none."
            raise refuse(
                "no-shared-id",
                "It shares no column of ids with the predictions",
                remedy,
                file=file.path,
            )
        ids = labels.texts(key := labels.position(name))
        if len(set(ids)) < len(ids):
            raise refuse(
                "repeated-ids",
                f"Its column {name} repeats an id",
                "Keep one row each.",
                file=file.path,
            )
        rows = match_names(table.texts(table.position(name)), ids)
    for at in (at for at in range(len(labels.header)) if at != key):
        name, texts = labels.header[at], [*labels.plain_texts(at), ""]
        cells = list(map(texts.__getitem__, rows))
        is_new = name not in table.header or table.texts(table.position(name)) != cells
        if name and (is_new or any(each.label == f"true_{name}" for each in (rule, *rule.runs))):
            table = table.plus(f"true_{name}" if name in table.header else name, cells)
    return table
