"""A table that puts classes into groups, or renames them."""

from dataclasses import dataclass
from pathlib import Path

from pathforge_core.formats import limits
from pathforge_core.formats.files import blaming
from pathforge_core.formats.table import HeaderRule
from pathforge_core.formats.table_files import read_table
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.scope import Pairs
from pathforge_core.model.text import means_missing, name_list, normalize_name

_LAYOUT = HeaderRule(
    lambda names: sum(map(bool, names)) > 1, "a column of classes and one of groups"
)
_CLASS = ("class", "class_name", "label")


@dataclass(frozen=True, slots=True)
class ClassMap:
    file: Path
    classes: tuple[str, ...]
    #: Each of the other columns, with its name.
    columns: tuple[tuple[str, tuple[str, ...]], ...]
    #: The name of the column of groups, or an empty string if that is ambiguous.
    usual: str

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.columns]

    def pairs(self, column: str) -> Pairs:
        """Return (class, group) pairs. A class without a group forms its own."""
        groups: dict[str, str] = {}
        for name, group in zip(self.classes, dict(self.columns)[column], strict=True):
            if (
                name
                and group
                and not means_missing(group)
                and groups.setdefault(name, group) != group
            ):
                raise refuse(
                    "class-in-two-groups",
                    "A class is in two groups",
                    "Keep one.",
                    file=self.file,
                    found=[name],
                )
        return tuple((name, groups.get(name, name)) for name in dict.fromkeys(self.classes) if name)

    def open_question(self) -> InputError:
        cause = f"Several columns could hold the groups: {name_list(self.names)}"
        return refuse("unclear-groups", cause, "Name one with `group_column`.", file=self.file)


def read_class_map(path: Path, class_column: str = "", group_column: str = "") -> ClassMap:
    table = read_table(path, _LAYOUT)
    with blaming(path):
        limits.at_most(limits.CLASSES, len(table.lines), "classes")
        named = [name for name in table.header if name]
        for given, option in ((class_column, "class"), (group_column, "group")):
            if given and table.find(given) is None:
                cause = f"There is no column {given!r}; the columns are {name_list(named)}"
                raise refuse("unknown-column", cause, f"Give one of them to --{option}-column.")
        class_position = table.find(class_column) if class_column else table.find(*_CLASS, named[0])
        # A two-column table may lack a header, so its first row is also read as data. That is
        # harmless if it is a header, because no class has that name.
        may_lack_header = len(named) == 2
        cells = {
            name: (name, *table.texts(at)) if may_lack_header else tuple(table.texts(at))
            for at, name in enumerate(table.header)
            if name
        }
        classes = cells.pop(table.header[class_position or 0])
        wanted = (
            name
            for name in cells
            if normalize_name(name) == normalize_name(group_column or "group")
        )
        usual = next(wanted, next(iter(cells)) if len(cells) == 1 else "")
        return ClassMap(path, classes, tuple(cells.items()), usual)
