"""The class map that the options or ``dashboard.yaml`` name."""

from pathforge_core.formats.class_map import ClassMap, read_class_map
from pathforge_core.model.options import Options
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.tasks.location import Location


def class_map_of(location: Location, options: Options) -> ClassMap | None:
    """Raise ``InputError`` if there is one that cannot be read."""
    said, folder, _ = location.dashboard_file()
    file, classes, groups = ("", "", "") if options.class_map else said.class_map
    if not (path := options.class_map or (folder / file if file else None)):
        return None
    columns = options.class_column or classes, options.group_column or groups
    return _read(stamp(path.absolute()), *columns)


@cached
def _read(file: Stamped, class_column: str, group_column: str) -> ClassMap:
    return read_class_map(file.path, class_column, group_column)
