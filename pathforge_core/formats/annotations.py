"""``annotations.csv``: one row per slide, every cell text."""

from dataclasses import dataclass
from pathlib import Path

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.formats.table import HeaderRule, unguarded
from pathforge_core.formats.table_files import read_table
from pathforge_core.model.problem import refuse
from pathforge_core.model.samples import LEVELS
from pathforge_core.model.text import normalize_name

#: Other tools' names for the id columns. They are only used if PathForge's names are all absent.
_ALIASES = {
    "slide": ("slide_id", "slide_name", "sample_id", "sample", "id", "name", "filename", "file"),
    "case": ("case_id",),
    "patient": ("patient_id",),
}
_ID_COLUMNS = {*LEVELS}.union(*_ALIASES.values())
_LAYOUT = HeaderRule(
    lambda names: sum(map(bool, names)) > 1 and any(level in names for level in LEVELS),
    "slide (or case, or patient), and a column of labels such as category",
    lambda names: sum(map(bool, names)) > 1 and not _ID_COLUMNS.isdisjoint(names),
)


@dataclass(frozen=True, slots=True, eq=False)
class Annotations:
    """Columns by their normalized names, and the names as the file spells them."""

    columns: dict[str, list[str]]
    spellings: dict[str, str]
    other_sheets: tuple[str, ...]

    @property
    def nbytes(self) -> int:
        return 70 * sum(map(len, self.columns.values()))


def read_annotations(path: Path) -> Annotations:
    with reading(path, limits.TABLE_BYTES):
        table = read_table(path, _LAYOUT)
        if not table.lines:
            raise refuse("no-samples", "The file lists no sample", "Add one row for each slide.")
        spellings = {normalize_name(name): name for name in table.header if name}
        positions = {name: table.find(name) for name in spellings}
        columns = {
            name: list(map(unguarded, table.texts(at)))
            for name, at in positions.items()
            if at is not None
        }
        for level, aliases in _ALIASES.items() if spellings.keys().isdisjoint(LEVELS) else ():
            if alias := next((name for name in aliases if name in columns), None):
                columns[level] = columns.pop(alias)
        return Annotations(columns, spellings, table.other_sheets)
